/** The row `bridle-governor`: turns host events into engine events, and applies the verdicts. */
import { log } from '../log.js';
import { registerCommand } from './command.js';
import { hookGlobs } from './globs.js';
import { Governor } from './governor.js';
import { hookAgents } from './hooks/agents.js';
import { hookCalls } from './hooks/calls.js';
import { hookSteps } from './hooks/steps.js';
import { hookStreams } from './hooks/streams.js';
import { onEdit, valueOf } from './live-config.js';
import { serviceOf } from './snapshot.js';

/** @import { Context } from './types.js' */

export const name = 'bridle-governor';
export { Config } from './live-config.js';

/**
 * @param {Context} ctx
 * @param {unknown} [config]
 */
export function apply(ctx, config) {
  try {
    const governor = new Governor(ctx, valueOf(config));
    for (const hook of [hookCalls, hookSteps, hookStreams, hookAgents]) hook(ctx, governor);
    hookGlobs(ctx, governor);
    ctx.effect(() => {
      governor.start();
      return () => governor.stop();
    });
    ctx.inject(['commands'], (/** @type {Context} */ inner) => registerCommand(inner, governor));
    onEdit(ctx, () => governor.configure(valueOf(config)));
    ctx.provide('bridle', serviceOf(ctx, governor));
  } catch (error) {
    log(`bridle-governor did not start in full: ${error}`); // Throwing would stop host 0.1.5.
  }
}
