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
 * @typedef {(registration: Registration, change: 'added' | 'removed') => boolean} Holder
 */

/**
 * By the registry's `layers`. It outlasts a reload of the row, so earlier registrations reach the new holders.
 * @type {WeakMap<object, {holders: Set<Holder>, announcing: number, unwrap?: () => void}>}
 */
const feeds = new WeakMap();

/**
 * @param {import('./run.js').Run} run
 * @param {any} tools
 * @param {Holder} holder
 * @returns {() => void} Emits `tools/change` now.
 */
export function holdChanges(run, tools, holder) {
  recogniseLayers(tools);
  const { layers } = tools;
  const feed = feeds.get(layers) ?? { holders: new Set(), announcing: 0 };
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
      for (const holds of feed.holders) held = holds(registration, change) || held;
      // A listener knows its own change by hearing it at once.
      if (!held || feed.announcing) announce();
    };
    const locate = (/** @type {any} */ layer) => action((registration.layer = layer));
    return (registration.disposer = original.call(overlay(this, { onChange }), ctx, locate, options));
  }

  if (!feed.holders.size) feed.unwrap = wrap(layers, 'effect', effect);
  feed.holders.add(holder);
  run.onStop(() => {
    feed.holders.delete(holder);
    if (!feed.holders.size) feed.unwrap?.();
  });
  return announce;
}
