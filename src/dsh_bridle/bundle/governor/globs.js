/** Which tools the config's globs match. One that matches none lets a user believe that a tool is denied. */
import { log } from '../log.js';
import { matches } from './deny-list.js';
import { text } from './texts.js';

/** @import { Context, HostAgent } from './types.js' */
/** @typedef {{key: string, glob: string, tools: string[], nearest: string | null}} GlobMatch */

const MS_FOR_SERVERS_TO_CONNECT = 15_000;
const LONGEST_SHOWN = 80;

/**
 * @param {Context} ctx
 * @param {any} config
 * @param {HostAgent} [agent] Counts besides the live ones.
 * @returns {GlobMatch[]} `nearest` is a glob that does match, for one that does not.
 */
export function globMatches(ctx, config, agent) {
  const denied = Array.isArray(config?.denyTools) ? config.denyTools : [];
  const tuned = config?.tools?.constructor === Object ? Object.keys(config.tools) : [];
  const names = denied.length || tuned.length ? toolNames(ctx, agent) : [];
  return Object.entries({ denyTools: denied, tools: tuned }).flatMap(([key, globs]) =>
    globs.filter((/** @type {unknown} */ glob) => typeof glob === 'string').map((/** @type {string} */ glob) => {
      const tools = names.filter((name) => matches(glob, name));
      return { key, glob, tools, nearest: tools.length ? null : nearestGlob(glob, names) };
    }));
}

/**
 * @param {Context} ctx
 * @param {unknown} config
 * @param {HostAgent} [agent]
 * @returns {{key: string, text: {en: string, zh: string}}[]}
 */
export function globProblems(ctx, config, agent) {
  if (!agent && !toolsAreMounted(ctx)) return [];
  return globMatches(ctx, config, agent).filter(({ tools }) => !tools.length)
    .map((match) => ({ key: match.key, text: warning(match) }));
}

/**
 * Warns on stderr once a turn has ended or the tools have stopped changing, and takes it back if a match turns up.
 * @param {Context} ctx
 * @param {import('./governor.js').Governor} governor
 */
export function hookGlobs(ctx, governor) {
  /** @type {Map<string, boolean>} Whether each glob has matched. One that has is not reported when its server leaves. */
  const matched = new Map();
  const timer = setTimeout(check, MS_FOR_SERVERS_TO_CONNECT).unref();
  ctx.effect(() => () => clearTimeout(timer));
  ctx.on('tools/change', () => void timer.refresh());
  ctx.on('session/event', (/** @type {unknown} */ _session, /** @type {{type: string}} */ { type }) => {
    if (type === 'turn/end') check();
  });

  function check() {
    for (const match of toolsAreMounted(ctx) ? globMatches(ctx, governor.config) : []) {
      const [label, found] = [labelOf(match), match.tools.length > 0];
      const before = matched.get(label);
      if (before === undefined && !found) log(warning(match)[governor.language]);
      if (before === false && found) log(text('matchesNow', { label, tool: match.tools[0] })[governor.language]);
      matched.set(label, before || found);
    }
  }
}

/** @param {GlobMatch} match */
function warning(match) {
  return text('matchesNothing', { label: labelOf(match), hint: text(match.nearest ? 'nearMatch' : 'lateServer', match) });
}

/** @param {GlobMatch} match */
function labelOf({ key, glob }) {
  if (glob.includes('://')) return `${key}: URL`; // One that belongs under `notify` holds a secret.
  return `${key}: \`${glob.length > LONGEST_SHOWN ? `${glob.slice(0, LONGEST_SHOWN).toWellFormed()}…` : glob}\``;
}

/**
 * Where presets bring the tools, there are none until a conversation is open.
 * @param {Context} ctx
 */
function toolsAreMounted(ctx) {
  return !ctx.get('agentPresets') || ctx.get('agents')?.list().length > 0;
}

/**
 * With the tools that another plugin hides for now, as a lazy loader does.
 * @param {Context} ctx
 * @param {HostAgent} [agent]
 * @returns {string[]}
 */
function toolNames(ctx, agent) {
  const registry = ctx.get('tools');
  if (!registry) return [];
  const scopes = new Set([undefined, agent, ...(ctx.get('agents')?.list() ?? [])]);
  const names = [...scopes].flatMap((scope) => {
    const view = registry.view?.(scope);
    if (view?.knownNames) return [...view.knownNames, ...view.visible.keys()];
    return registry.schemas(scope).map((/** @type {{name: string}} */ { name }) => name);
  });
  return [...new Set(names)].sort();
}

/**
 * @param {string} glob
 * @param {string[]} names
 */
function nearestGlob(glob, names) {
  if (glob.length > LONGEST_SHOWN) return null;
  const lower = glob.trim().toLowerCase();
  const withOtherServer = lower.replace(/^mcp__.*?__/, '');
  const mended = [lower, `mcp__*__${withOtherServer}`, `mcp__${lower}`, `*${lower}`, `${lower}*`];
  const found = mended.find((candidate) => /[^*?]/.test(lower) && names.some((name) => matches(candidate, name)));
  if (found) return found;
  const letters = withOtherServer.replace(/[*?]/g, '');
  const distances = names.map((name) => editDistance(letters, name.toLowerCase().replace(/^mcp__.*?__/, '')));
  const least = distances.reduce((one, other) => Math.min(one, other), Infinity);
  return least <= Math.max(1, letters.length / 3) ? names[distances.indexOf(least)] : null;
}

/**
 * Two neighbours that are swapped count as one slip.
 * @param {string} one
 * @param {string} other
 */
function editDistance(one, other) {
  const rows = [Array.from({ length: other.length + 1 }, (_, at) => at)];
  for (let i = 1; i <= one.length; i++) {
    const [above, row] = [rows[i - 1], (rows[i] = [i])];
    for (let j = 1; j <= other.length; j++) {
      const swapped = i > 1 && j > 1 && one[i - 1] === other[j - 2] && one[i - 2] === other[j - 1];
      const replaced = above[j - 1] + Number(one[i - 1] !== other[j - 1]);
      row[j] = Math.min(above[j] + 1, row[j - 1] + 1, replaced, swapped ? rows[i - 2][j - 2] + 1 : Infinity);
    }
  }
  return rows[one.length][other.length];
}
