/** The row `bridle-governor`: turns host events into engine events, and applies the verdicts. */
import { log } from '../log.js';
import { registerCommand } from './command.js';
import { Governor } from './governor.js';
import { hookAgents } from './hooks/agents.js';
import { hookCalls } from './hooks/calls.js';
import { hookSteps } from './hooks/steps.js';
import { hookStreams } from './hooks/streams.js';

/** @import { Context } from './types.js' */

export const name = 'bridle-governor';

/**
 * There is no `Config`: one bad value would unload the row, so the engine checks the keys one by one.
 * @param {Context} ctx
 * @param {unknown} [config]
 */
export function apply(ctx, config) {
  try {
    const governor = new Governor(ctx, config);
    for (const hook of [hookCalls, hookSteps, hookStreams, hookAgents]) hook(ctx, governor);
    ctx.effect(() => {
      governor.engine.start();
      return () => governor.engine.stop();
    });
    ctx.inject(['commands'], (/** @type {Context} */ inner) => registerCommand(inner, governor));
  } catch (error) {
    log(`bridle-governor did not start in full: ${error}`); // Throwing would stop host 0.1.5.
  }
}
