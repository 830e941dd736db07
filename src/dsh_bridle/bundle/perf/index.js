/** The row `bridle-perf`: makes the host faster and changes none of its answers. */
import { log } from '../log.js';
import { readSettings } from './config.js';

export const name = 'bridle-perf';

/** Accepts anything, because a rejected config would unload the row. `apply` reports the mistakes. */
export const Config = {
  '~standard': { version: 1, vendor: 'dsh-bridle', validate: (/** @type {unknown} */ value) => ({ value }) },
};

/** @param {any} ctx */
async function profile(ctx) {
  try {
    const { startProfiler } = await import('./profiler/index.js');
    await startProfiler(ctx);
  } catch (error) {
    log(`bridle-perf: the profiler did not start: ${error}`);
  }
}

/**
 * @param {any} ctx
 * @param {unknown} [config]
 */
export async function apply(ctx, config) {
  const settings = readSettings(config);
  if (settings.profile) await profile(ctx);
}
