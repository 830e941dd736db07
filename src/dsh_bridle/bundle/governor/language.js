/** The language in which a person is spoken to. dsh/language.py decides alike. */

/**
 * `auto` is the language that the person chose in the host's page, or in which it last showed, or else the system's.
 * @param {import('./types.js').Context} ctx
 * @param {unknown} setting
 * @returns {import('./texts.js').Language}
 */
export function languageOf(ctx, setting) {
  if (setting === 'en' || setting === 'zh') return setting;
  const { LC_ALL, LC_MESSAGES, LANG } = process.env;
  const name = preference(ctx) || ctx.get('bridlePage')?.language || LC_ALL || LC_MESSAGES || LANG || systemLocale();
  return /^zh/i.test(name) ? 'zh' : 'en';
}

/** @param {import('./types.js').Context} ctx */
function preference(ctx) {
  const stored = ctx.get('settings')?.get?.('locale')?.preference; // Host 0.1.5 keeps it there.
  if (stored) return stored;
  for (const { options } of ctx.get('loader')?.entries() ?? []) {
    if (options.id === 'locale') return options.config?.preference;
  }
  return undefined;
}

/** @type {string | undefined} */
let system;

function systemLocale() {
  return (system ??= new Intl.Collator().resolvedOptions().locale);
}
