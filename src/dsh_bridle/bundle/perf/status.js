/**
 * @typedef {object} Status
 * @property {string} name The optimisation's config key.
 * @property {'on' | 'off' | 'stood down'} state
 * @property {string} [reason]
 * @property {Record<string, number>} counters
 */

/** @type {Set<Status>} */
const published = new Set();

/**
 * List a live status until the returned function is called.
 * @param {Status} status
 * @returns {() => void}
 */
export function publishStatus(status) {
  published.add(status);
  return () => void published.delete(status);
}

/**
 * What each optimisation is doing now. Empty when the row is not loaded.
 * @returns {Status[]}
 */
export function acceleratorStatus() {
  return structuredClone([...published]);
}
