/** Takes an edit of the row's config with no reload, where the host can do that. */

/** @import { Context } from './types.js' */

// The name resolves only in an installed bundle, and host 0.1.5 has no `volatile`. An edit then reloads the row.
const SCHEMAS = '@deepseek-ai/schemastery';
const z = await import(SCHEMAS).then((module) => module.default, () => undefined);

/** It accepts anything: one bad value would unload the row, so the engine checks the keys one by one. */
export const Config = z?.any().default({}).volatile?.();

/**
 * @param {any} config What `apply` was given.
 * @returns {unknown}
 */
export function valueOf(config) {
  return Config ? config.get() : config;
}

/**
 * @param {Context} ctx
 * @param {() => void} listener
 */
export function onEdit(ctx, listener) {
  if (!Config) return;
  ctx.on('loader/volatile-update', listener);
  ctx.inject(['settings'], (/** @type {Context} */ inner) => {
    inner.effect(() => inner.settings.configure({ auto: false }, ctx.fiber)); // Our page has a form of its own.
  });
}
