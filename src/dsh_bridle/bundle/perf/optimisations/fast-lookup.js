/**
 * Each `ctx.tools`, `ctx.emit` and the like first builds the error that it would throw if the service were missing.
 * Leave that error's frames out until it is thrown.
 */
import { recogniseTraceLimit, retraced } from '../traces.js';

/** @type {import('../run.js').Optimisation} */
export const fastLookup = {
  name: 'fastLookup',
  services: [],
  counters: ['hits'],
  start(run) {
    recogniseTraceLimit();
    const { handler } = Object.getPrototypeOf(run.ctx.reflect).constructor;
    if (typeof handler?.get !== 'function') throw new Error("the host's contexts have no shared handler");

    run.wrap(handler, 'get', function (original, target, key, ctx) {
      if (typeof key === 'symbol' || key in target) return original.call(this, target, key, ctx);
      const limit = Error.stackTraceLimit;
      run.counters.hits++;
      Error.stackTraceLimit = 0;
      try {
        return original.call(this, target, key, ctx);
      } catch (error) {
        Error.stackTraceLimit = limit;
        throw retraced(error, handler.get);
      } finally {
        Error.stackTraceLimit = limit;
      }
    });
  },
};
