// The one script that the host loads. A plugin that throws here, or waits for a service, blanks the whole page.
// So the real client, in client/, is imported afterwards, and a fault in it costs only our own part.
/** @type {any} */ (window).__ModuleLoader__.load({
  id: 'dsh-bridle',
  factory: (/** @type {(name: string) => unknown} */ require) => ({
    apply(/** @type {unknown} */ ctx) {
      import(new URL('api/bridle/client.js', document.baseURI).href)
        .then(({ start, styles }) => start(ctx, require('react'), styles))
        .catch((error) => console.warn('dsh-bridle is not shown in this page:', error));
    },
  }),
});
