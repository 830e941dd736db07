/** Lets several optimisations hold back `tools/change`, each knowing which registration it is about. */
import { recogniseLayers } from './recognise.js';
import { overlay, wrap } from './wrap.js';

/**
 * One call of `register`, `restrict` or `presentAs`.
 * @typedef {object} Registration
 * @property {any} ctx The caller's context.
 * @property {any} [layer]
 * @property {any} [disposer] Set once the call has returned.
 */

/**
 * Hears every change. Returns true to hold its event back, which is a promise that another will follow.
 * `held` says whether an earlier holder has made that promise.
 * @typedef {(registration: Registration, change: 'added' | 'removed', held: boolean) => boolean} Holder
 */

/**
 * By the registry's `layers`. It outlasts a reload of the row, so earlier registrations reach the new holders.
 * @type {WeakMap<object, {holders: Holder[], announcing: number, unwrap?: () => void}>}
 */
const feeds = new WeakMap();

/**
 * @param {import('./run.js').Run} run
 * @param {any} tools
 * @param {Holder} holder
 * @param {{last?: boolean}} [place] Whether to be asked after the others.
 * @returns {() => void} Emits `tools/change` now.
 */
export function holdChanges(run, tools, holder, { last } = {}) {
  recogniseLayers(tools);
  const { layers } = tools;
  const feed = feeds.get(layers) ?? { holders: [], announcing: 0 };
  feeds.set(layers, feed);

  function announce() {
    feed.announcing++;
    try {
      layers.onChange();
    } finally {
      feed.announcing--;
    }
  }

  /** @type {import('./wrap.js').Handler} */
  function effect(original, ctx, action, options) {
    /** @type {Registration} */
    const registration = { ctx };
    let changes = 0;
    const onChange = () => {
      const change = changes++ ? 'removed' : 'added';
      let held = false;
      for (const holds of feed.holders) held = holds(registration, change, held) || held;
      // A listener knows its own change by hearing it at once.
      if (!held || feed.announcing) announce();
    };
    const locate = (/** @type {any} */ layer) => action((registration.layer = layer));
    return (registration.disposer = original.call(overlay(this, { onChange }), ctx, locate, options));
  }

  if (!feed.holders.length) feed.unwrap = wrap(layers, 'effect', effect);
  feed.holders = last ? [...feed.holders, holder] : [holder, ...feed.holders];
  run.onStop(() => {
    feed.holders = feed.holders.filter((other) => other !== holder);
    if (!feed.holders.length) feed.unwrap?.();
  });
  return announce;
}

/**
 * Call `prepare` ahead of each look at a scope's tools or at the list of all, so that a holder can let listeners act first.
 * @param {import('./run.js').Run} run
 * @param {any} tools
 * @param {any} prompt
 * @param {(scope: unknown) => void} prepare
 */
export function beforeReads(run, tools, prompt, prepare) {
  /** @type {[object, string, (args: any[]) => unknown][]} */
  const reads = [
    [tools, 'get', (args) => args[1]],
    [tools, 'schemas', (args) => args[0]],
    [prompt, 'assemble', (args) => args[0]?.scope],
  ];
  for (const [service, method, scopeOf] of reads) {
    run.wrap(service, method, function (original, ...args) {
      const scope = scopeOf(args);
      // Plugins check a name before each registration, which must not end their batch.
      if (scope !== undefined || method !== 'get') prepare(scope);
      return original.apply(this, args);
    });
  }
}
