/** The few settings that the hooks need with no engine. The engine checks them all, and reports the bad ones. */

/** @typedef {ReturnType<typeof readSettings>} Settings */

/** @param {any} config */
export function readSettings(config) {
  const { denyTools, denyMessage, mode, policy, language, maxCostPerDay } = config ?? {};
  const globs = Array.isArray(denyTools) && denyTools.every((glob) => typeof glob === 'string') ? denyTools : [];
  return {
    denyTools: /** @type {string[]} */ (globs),
    denyMessage: typeof denyMessage === 'string' ? denyMessage : '',
    observe: mode === 'observe',
    policy: /** @type {'strict' | 'progress'} */ (policy === 'strict' ? 'strict' : 'progress'),
    language: /** @type {unknown} */ (language),
    limitsTheDay: maxCostPerDay > 0,
  };
}
