/** An assembly spends most of its time in `structuredClone` of each tool's parameters. Copy them from snapshots. */
import { recogniseAssemble, recogniseToolCopy } from '../recognise.js';
import { snapshotOf } from '../snapshot.js';
import { overlay } from '../wrap.js';

/** @type {import('../run.js').Optimisation} */
export const fastAssembly = {
  name: 'fastAssembly',
  services: ['systemPrompt'],
  counters: ['copied'],
  start(run, prompt) {
    recogniseAssemble(prompt);
    recogniseToolCopy(prompt);

    /** @param {any} schema @param {(schema: object) => object} hostCopy */
    function copy({ name, description, parameters, deferLoading }, hostCopy) {
      const snapshot = deferLoading ? undefined : snapshotOf(parameters);
      if (!snapshot?.isTree) return hostCopy({ name, description, parameters, deferLoading });
      run.counters.copied++;
      const tool = { name, description, parameters: snapshot.copy() };
      return run.verifying ? run.verify(`the copy of ${name}`, tool, hostCopy({ name, description, parameters })) : tool;
    }

    // The host copies by `schemas.map(hostCopy)`, and then orders and checks the result as ever.
    /** @param {Function} provider */
    const copying = (provider) => (/** @type {unknown} */ context) => {
      const { schemas, knownNames } = provider(context);
      const map = (/** @type {any} */ hostCopy) => schemas.map((/** @type {any} */ schema) => copy(schema, hostCopy));
      return { schemas: schemas && { map }, knownNames };
    };

    run.wrap(prompt, 'assemble', function (original, ...args) {
      const { layers } = this;
      const toolProviders = { values: () => Array.from(layers.global.toolProviders.values(), copying) };
      const global = overlay(layers.global, { toolProviders });
      return original.apply(overlay(this, { layers: overlay(layers, { global }) }), args);
    });
  },
};
