/** The settings section, which is fetched only when someone opens it. */
import { causeOf } from './api.js';
import { h, useEffect, useState } from './react.js';
import { t } from './words.js';

export function SettingsSection() {
  const [loaded, setLoaded] = useState(/** @type {{view?: unknown, cause?: string}} */ ({}));
  useEffect(() => {
    import('./settings/section.js').then(
      ({ Section }) => setLoaded({ view: Section }),
      (error) => setLoaded({ cause: causeOf(error) }),
    );
  }, []);
  if (loaded.cause) return h('p', { className: 'bridle bridle-error', role: 'alert' }, t('settings.unread', loaded));
  return loaded.view ? h(loaded.view) : null;
}
