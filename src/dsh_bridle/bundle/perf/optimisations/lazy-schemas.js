/** Most readers of `schemas()` want only names. Copy a tool's parameters when they are read, as they were at the call. */
import { defineLazy } from '../lazy.js';
import { recogniseMethod, recogniseSchemaOf } from '../recognise.js';
import { snapshotOf } from '../snapshot.js';
import { untouched } from '../wrap.js';

/** @type {import('../run.js').Optimisation} */
export const lazySchemas = {
  name: 'lazySchemas',
  services: ['tools'],
  counters: ['deferred', 'copied'],
  start(run, tools) {
    recogniseMethod(tools, 'schemas', { uses: ['view', 'schemaOf'] });
    recogniseSchemaOf(tools);
    const stockSchemaOf = Object.getPrototypeOf(tools).schemaOf;

    run.wrap(tools, 'schemaOf', function (original, definition, detach) {
      if (!detach || original !== stockSchemaOf) return original.call(this, definition, detach);
      const schema = original.call(this, definition, false);
      const snapshot = snapshotOf(schema.parameters);
      // From here on the schema stands for the definition, whose getters have had their one read.
      if (!snapshot) return original.call(this, schema, true);
      if (run.verifying) {
        const fast = { ...schema, parameters: snapshot.copy() };
        return run.verify(`the schema of ${schema.name}`, fast, original.call(this, schema, true));
      }
      run.counters.deferred++;
      defineLazy(schema, 'parameters', () => {
        run.counters.copied++;
        return snapshot.copy();
      });
      return schema;
    });

    // Fetching a method through Cordis's proxy builds a context each time, which costs more than the rest.
    // Only another plugin's wrapper could want the caller's context here.
    const methods = ['schemas', 'view', 'schemaOf'].map((key) => untouched(tools, key));
    run.wrap(tools, 'schemas', function (original, ...args) {
      return original.apply(methods.every((isStock) => isStock()) ? tools : this, args);
    });
  },
};
