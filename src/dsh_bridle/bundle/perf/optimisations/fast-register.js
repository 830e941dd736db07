/**
 * Cordis captures four stack traces before it makes a registration, in case that fails, and one that it never reads
 * before it unloads it. Leave their frames out.
 */
import { recogniseLayers, recogniseMethod } from '../recognise.js';
import { recogniseTraceLimit, retraced } from '../traces.js';

/** @type {import('../run.js').Optimisation} */
export const fastRegister = {
  name: 'fastRegister',
  services: ['tools'],
  counters: ['hits'],
  start(run, tools) {
    recogniseLayers(tools);
    recogniseTraceLimit();
    const { fiber: root } = run.ctx.root;
    recogniseMethod(root, '_unload', { mentions: ['await Promise.resolve()', 'info.error = '] });

    run.wrap(tools.layers, 'effect', function register(original, ctx, action, options) {
      const limit = Error.stackTraceLimit;
      // The change itself and its listeners come after the four, and get whole traces.
      const traced = (/** @type {unknown} */ layer) => {
        Error.stackTraceLimit = limit;
        return action(layer);
      };
      run.counters.hits++;
      Error.stackTraceLimit = 0;
      try {
        return original.call(this, ctx, traced, options);
      } catch (error) {
        Error.stackTraceLimit = limit;
        throw retraced(error, register);
      } finally {
        Error.stackTraceLimit = limit;
      }
    });

    // No disposer runs before this returns: each waits for a microtask, and then gets a trace of its own.
    run.wrap(Object.getPrototypeOf(root), '_unload', function (original) {
      const limit = Error.stackTraceLimit;
      Error.stackTraceLimit = 0;
      try {
        return original.call(this);
      } finally {
        Error.stackTraceLimit = limit;
      }
    });
  },
};
