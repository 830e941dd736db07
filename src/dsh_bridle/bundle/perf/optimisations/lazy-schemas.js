/** Most readers of `schemas()` want only names. Copy a tool's parameters when they are read, as they were at the call. */
import { lazyCopier } from '../lazy.js';
import { recogniseMethod, recogniseSchemaOf } from '../recognise.js';
import { snapshotOf } from '../snapshot.js';
import { untouched } from '../wrap.js';
import { sharedViews } from './view-cache.js';

/** @type {import('../run.js').Optimisation} */
export const lazySchemas = {
  name: 'lazySchemas',
  services: ['tools'],
  counters: ['deferred', 'copied'],
  start(run, tools) {
    recogniseMethod(tools, 'schemas', { uses: ['view', 'schemaOf'], mentions: ['this.schemaOf(definition, true)'] });
    recogniseSchemaOf(tools);
    const stockSchemaOf = Object.getPrototypeOf(tools).schemaOf;

    /** @type {WeakMap<object, ReturnType<typeof lazyCopier>>} */
    const copiers = new WeakMap();

    /** @param {import('../snapshot.js').Snapshot} snapshot */
    function addCopier(snapshot) {
      const copier = lazyCopier('parameters', () => {
        run.counters.copied++;
        return snapshot.copy();
      });
      copiers.set(snapshot, copier);
      return copier;
    }

    /** @param {unknown} definition */
    function lazySchemaOf(definition) {
      const schema = stockSchemaOf(definition, false);
      const snapshot = snapshotOf(schema.parameters);
      // From here on the schema stands for the definition, whose getters have had their one read.
      if (!snapshot) return stockSchemaOf(schema, true);
      if (run.verifying) {
        return run.verify(`the schema of ${schema.name}`, { ...schema, parameters: snapshot.copy() }, stockSchemaOf(schema, true));
      }
      run.counters.deferred++;
      return (copiers.get(snapshot) ?? addCopier(snapshot))(schema);
    }

    run.wrap(tools, 'schemaOf', function (original, definition, detach) {
      return detach && original === stockSchemaOf ? lazySchemaOf(definition) : original.call(this, definition, detach);
    });

    // Fetching a method through Cordis's proxy builds a context each time, which costs more than the rest.
    // Only another plugin's wrapper could want the caller's context here.
    const methods = ['schemas', 'view', 'schemaOf'].map((key) => untouched(tools, key));
    const direct = {
      view: (/** @type {unknown} */ scope) => sharedViews.get(tools)?.(scope) ?? tools.view(scope),
      schemaOf: lazySchemaOf,
    };
    run.wrap(tools, 'schemas', function (original, ...args) {
      return original.apply(methods.every((isStock) => isStock()) ? direct : this, args);
    });
  },
};
