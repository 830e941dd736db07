/** Asks the engine what is wrong with a config. */
import { Refusal } from './refusal.js';
import { governor } from './row.js';

/** @import { Context } from '../../governor/types.js' */
/** @import { Config, Problem } from '../client/types.js' */

/** @type {{addresses: string, answer: Promise<Problem[]>} | null} */
let latest = null;

/**
 * All but those of `notify`.
 * @param {Context} ctx
 * @param {Config} config
 */
export function problemsOf(ctx, config) {
  return check(ctx, { ...config, notify: undefined });
}

/**
 * The engine starts a process to check addresses, so it is not asked again while the person edits other fields.
 * @param {Context} ctx
 * @param {unknown} notify
 */
export function addressProblems(ctx, notify) {
  const addresses = JSON.stringify(notify ?? []);
  if (latest?.addresses === addresses) return latest.answer;
  const answer = check(ctx, { notify });
  answer.catch(() => (latest = null));
  latest = { addresses, answer };
  return answer;
}

/**
 * @param {Context} ctx
 * @param {Config} config
 */
async function check(ctx, config) {
  const problems = await governor(ctx).check(config);
  if (!problems) throw new Refusal('unchecked');
  return problems;
}
