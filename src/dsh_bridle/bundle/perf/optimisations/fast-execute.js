/**
 * A plugin's `ctx.tools.execute` runs the whole pipeline behind Cordis's proxy, which builds the caller's context anew
 * for each method on the way. Build it once.
 */
import { recogniseMethod } from '../recognise.js';

/** @type {import('../run.js').Optimisation} */
export const fastExecute = {
  name: 'fastExecute',
  services: ['tools'],
  counters: ['hits'],
  start(run, tools) {
    recogniseMethod(tools, 'execute', { uses: ['prepareExecution', 'completeScheduledExecution'] });

    run.wrap(tools, 'execute', function (original, ...args) {
      const { ctx } = this;
      /** @param {any} service @param {string | symbol} key */
      const get = (service, key) => (key === 'ctx' ? ctx : typeof key === 'symbol' ? this[key] : service[key]);
      run.counters.hits++;
      return original.apply(new Proxy(tools, { get }), args);
    });
  },
};
