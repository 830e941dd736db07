/** The few settings that the hooks need with no engine. The engine checks them all, and reports the bad ones. */

/** @typedef {ReturnType<typeof readSettings>} Settings */

/** @param {any} config */
export function readSettings(config) {
  const { denyTools, denyMessage, mode, policy } = config ?? {};
  const cap = (/** @type {string} */ key) => (Number.isInteger(config?.[key]) && config[key] > 0 ? config[key] : 0);
  const globs = Array.isArray(denyTools) && denyTools.every((glob) => typeof glob === 'string') ? denyTools : [];
  return {
    denyTools: /** @type {string[]} */ (globs),
    denyMessage: typeof denyMessage === 'string' ? denyMessage : '',
    observe: mode === 'observe',
    policy: policy === 'strict' ? 'strict' : 'progress',
    /** @type {Record<'calls' | 'steps' | 'tokens' | 'subagents', number>} */
    caps: {
      calls: cap('maxToolCallsPerTurn'),
      steps: cap('maxStepsPerTurn'),
      tokens: cap('maxTokensPerTurn'),
      subagents: cap('maxSubagentsPerTurn'),
    },
  };
}
