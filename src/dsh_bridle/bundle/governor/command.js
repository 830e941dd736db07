/** `/bridle`. It is a command and no tool, so the model cannot invoke it. */
import { acceleratorStatus } from '../perf/status.js';

/** @import { Governor } from './governor.js' */
/** @import { Tally } from './tally.js' */
/** @import { Context, HostAgent } from './types.js' */

const SWITCHED = {
  off: 'Loop rules are paused for this conversation. The deny list and the budgets stay in force.',
  on: 'Loop rules are on for this conversation.',
};

/**
 * @param {Context} ctx
 * @param {Governor} governor
 */
export function registerCommand(ctx, governor) {
  ctx.commands.register({
    name: 'bridle',
    description: 'Show what dsh-bridle sees, or pause its loop rules for this conversation',
    input: { hint: '[off|on]' },
    handler: (/** @type {{agent: HostAgent, rawInput: string}} */ { agent, rawInput }) => {
      const [tally, word] = [governor.tallyOf(agent), rawInput.trim().toLowerCase()];
      if (!word) return { kind: 'success', text: status(governor, tally) };
      if (word !== 'off' && word !== 'on') return { kind: 'error', text: 'Use /bridle, /bridle off or /bridle on.' };
      governor.setPaused(tally, word === 'off');
      return { kind: 'success', text: SWITCHED[word] };
    },
  });
}

/**
 * @param {Governor} governor
 * @param {Tally} tally
 */
function status(governor, tally) {
  const { caps, observe, policy } = governor.settings;
  const { calls, steps, tree } = tally;
  const spent = Object.entries({ calls, steps, tokens: tree.tokens, subagents: tree.subagents }).map(([unit, used]) => {
    const cap = caps[/** @type {keyof typeof caps} */ (unit)];
    return `${unit}: ${figure(used)} ${cap ? `of ${figure(cap)}` : '(no limit)'}`;
  });
  const verdicts = tally.recent.map(({ action, rule, reason }) => `${action.replace('_', ' ')} (${rule}): ${reason}`);
  const optimisations = acceleratorStatus().map(({ name, state, reason, counters }) => {
    const counts = Object.entries(counters).map(([counter, value]) => `${counter} ${figure(value)}`);
    return `${name}: ${[reason ? `${state} (${reason})` : state, ...counts].join(', ')}`;
  });
  const rules = governor.isPaused(tally) ? 'paused (/bridle on resumes them)' : 'on';
  return [
    `Loop rules: ${rules}; policy ${policy}; mode ${observe ? 'observe' : 'enforce'}`,
    ...section(tally.halt && !observe ? 'This turn, stopped until you write' : 'This turn', spent, ''),
    ...section(observe ? 'Recent verdicts, not enforced' : 'Recent verdicts', verdicts, 'none'),
    `Engine: ${governor.engine.health()}`,
    ...(governor.engine.configProblems ?? []).map((problem) => `Config: ${problem}`),
    ...section('Accelerator', optimisations, 'not loaded'),
  ].join('\n');
}

/**
 * @param {string} title
 * @param {string[]} lines
 * @param {string} otherwise
 */
function section(title, lines, otherwise) {
  return lines.length ? [`${title}:`, ...lines.map((line) => `- ${line}`)] : [`${title}: ${otherwise}`];
}

/** @param {number} value */
function figure(value) {
  return value.toLocaleString('en-US');
}
