/** An assembly spends most of its time in `structuredClone` of each tool's parameters. Copy them from snapshots. */
import { recogniseAssemble, withParameters } from '../assembly.js';

/** @type {import('../run.js').Optimisation} */
export const fastAssembly = {
  name: 'fastAssembly',
  services: ['systemPrompt'],
  counters: ['copied'],
  start(run, prompt) {
    recogniseAssemble(prompt);

    /** @type {Parameters<typeof withParameters>[1]} */
    function fill(tool, snapshot, source) {
      run.counters.copied++;
      const copy = snapshot.copy();
      tool.parameters = run.verifying ? run.verify(`the parameters of ${tool.name}`, copy, structuredClone(source)) : copy;
    }

    run.wrap(prompt, 'assemble', function (original, ...args) {
      return original.apply(withParameters(this, fill), args);
    });
  },
};
