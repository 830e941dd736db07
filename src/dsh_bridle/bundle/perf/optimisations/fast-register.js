/**
 * Cordis captures four stack traces for each registration, in case it fails. Two are avoidable: one for reaching
 * `effect` through the context and not its fiber, and one because the effect is a generator.
 */
import { recogniseLayers, recogniseMethod } from '../recognise.js';

/** @type {import('../run.js').Optimisation} */
export const fastRegister = {
  name: 'fastRegister',
  services: ['tools'],
  counters: ['hits'],
  start(run, tools) {
    recogniseLayers(tools);
    recogniseMethod(tools.layers, 'effect', { mentions: ['return ctx.effect(function* ()', 'yield () =>'] });
    const stockEffect = Object.getPrototypeOf(tools.layers).effect;
    if (String(stockEffect).split('yield').length !== 2) throw new Error("the host's effect() yields more than once");

    run.wrap(tools.layers, 'effect', function (original, ctx, action, options) {
      if (original !== stockEffect) return original.call(this, ctx, action, options);
      run.counters.hits++;
      return original.call(this, new Proxy(ctx, DIRECT), action, options);
    });
  },
};

/** @type {ProxyHandler<any>} */
const DIRECT = {
  get(ctx, key) {
    if (key !== 'effect') return ctx[key];
    return (/** @type {() => Generator<() => void>} */ steps, /** @type {string} */ label) =>
      ctx.fiber.effect(() => runSteps(steps()), label);
  },
};

/** The first step makes the change and yields its undoing. The second tells listeners, who may refuse. @param {Generator<() => void>} steps */
function runSteps(steps) {
  const undo = steps.next().value;
  try {
    steps.next();
  } catch (error) {
    undo();
    throw error;
  }
  return undo;
}
