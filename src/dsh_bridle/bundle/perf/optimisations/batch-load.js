/**
 * A plugin's `apply` fires `tools/change` for each tool. Announce its first at once and the rest as it returns.
 *
 * What it registers after an `await` is not held: nothing tells where that stretch of code ends, and agents take
 * steps while it waits.
 */
import { beforeReads, holdChanges } from '../changes.js';
import { recogniseMethod } from '../recognise.js';

/**
 * @typedef {object} Load
 * @property {unknown} fiber
 * @property {boolean} heard Listeners have taken a first change without throwing.
 * @property {boolean} held
 * @property {{error: unknown}} [failure] What a listener threw at the held changes.
 */

/** @type {import('../run.js').Optimisation} */
export const batchLoad = {
  name: 'batchLoad',
  services: ['tools', 'systemPrompt'],
  counters: ['held'],
  start(run, tools, prompt) {
    const { fiber: root } = run.ctx.root;
    recogniseMethod(root, '_reload', { mentions: ['this._execute(this._runner)'] });
    /** Cordis starts each `apply` in a microtask of its own, so one runs at a time. @type {Load | undefined} */
    let loading;

    /** @type {import('../changes.js').Holder} */
    function holds({ ctx }, change, held) {
      if (!loading || held || ctx.fiber !== loading.fiber) return false;
      if (change === 'removed') return (loading.heard = false); // Perhaps the host's rollback after a listener threw.
      if (!loading.heard) {
        loading.heard = true;
        return false;
      }
      run.counters.held++;
      return (loading.held = true);
    }

    const announce = holdChanges(run, tools, holds, { last: true });

    function release() {
      const load = loading;
      if (!load?.held) return;
      load.held = false;
      loading = undefined; // What listeners change is not part of the load.
      try {
        announce();
      } catch (error) {
        load.failure ??= { error };
      }
      loading = load;
    }

    beforeReads(run, tools, prompt, release);
    run.wrap(Object.getPrototypeOf(root), '_execute', function (original, runner) {
      if (runner !== this._runner || loading) return original.call(this, runner);
      /** @type {Load} */
      const load = (loading = { fiber: this, heard: false, held: false });
      let result;
      try {
        result = original.call(this, runner);
      } finally {
        release();
        loading = undefined;
      }
      const { failure } = load;
      // An async `apply` is still running, and its fiber must not unload under it.
      return failure ? Promise.resolve(result).then(() => Promise.reject(failure.error)) : result;
    });
  },
};
