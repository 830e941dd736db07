/** What starts a step, and the ways in which a turn is wrapped up and stopped. logs/translate.py reads the same. */
import { boundedText } from '../bounds.js';
import { notice, stopError } from '../marks.js';
import { keepLatest } from '../tally.js';
import { unlessCancelled } from './cancel.js';

/** @import { Tally } from '../tally.js' */
/** @import { Context, HostAgent, Message } from '../types.js' */
/** @typedef {{agent: HostAgent, step: number, signal: AbortSignal}} Position */
/** @typedef {{kind: string, messages: Message[]}} Decision */

const REPORT_KINDS = new Set(['subagent-settled', 'agent-message', 'tool-jobs']);
const MOST_WITHHELD = 64;

/**
 * @param {Context} ctx
 * @param {import('../governor.js').Governor} governor
 */
export function hookSteps(ctx, governor) {
  ctx.on('agent/pre-step', async (/** @type {Position} */ position, /** @type {() => Promise<Decision>} */ next) => {
    const { agent, step, signal } = position;
    const decision = await next();
    if (decision.kind === 'reject' || signal.aborted || (step === 1 && !decision.messages.length)) return decision;
    const tally = governor.tallyOf(agent);
    const personWrote = decision.messages.some((message) => isFromPerson(message, tally));
    if (personWrote) governor.personWrote(tally);
    else tellOfAutomaticInput(tally, decision.messages, step === 1);

    // Host 0.1.5 starts a subagent without waiting to hear whether it may.
    const refusal = tally.admission && (await unlessCancelled(tally.admission, signal));
    const verdict = refusal ?? (await unlessCancelled(governor.ask(tally, { type: 'Step' }), signal));
    if (signal.aborted) return decision;
    if (verdict && (refusal || verdict.action === 'stop')) {
      // The host drops the input of a step that fails.
      for (const report of decision.messages.filter(isReport)) keepLatest(tally.withheld, report, MOST_WITHHELD);
      throw await stopError(ctx, verdict);
    }

    tally.steps++;
    const warnings = tally.warnings.splice(0);
    const notices = verdict?.action === 'wrap_up' ? [verdict] : personWrote ? [] : warnings;
    if (!notices.length && !tally.withheld.length) return decision;
    return { ...decision, messages: [...tally.withheld.splice(0), ...decision.messages, ...notices.map(notice)] };
  }, { prepend: true });

  // After a wrap-up or a cut stream no step follows, and the chat would not show who ended the turn.
  ctx.on('agent/turn-stopping', async (/** @type {Position} */ { agent, signal }) => {
    const tally = governor.find(agent.id);
    if (!tally?.halt || governor.settings.observe) return;
    const verdict = await unlessCancelled(governor.ask(tally, { type: 'Step' }), signal);
    if (verdict?.action === 'stop') throw await stopError(ctx, verdict);
  }, { prepend: true });

  /**
   * @param {Tally} tally
   * @param {Message[]} messages
   * @param {boolean} startsTurn
   */
  function tellOfAutomaticInput(tally, messages, startsTurn) {
    for (const report of messages.filter(isReport)) governor.ask(tally, { type: 'Report', text: textOf([report]) });
    const prompts = messages.filter(({ source }) => source.kind === 'user');
    if (startsTurn) governor.ask(tally, { type: 'AutoTurn', text: textOf(prompts) });
  }
}

/**
 * A subagent's prompt also has the kind `user`, but it comes through no client's request.
 * @param {Message} message
 * @param {Tally} tally
 */
export function isFromPerson({ source }, tally) {
  return source.kind === 'user-question-reply' || (source.kind === 'user' && (!tally.isSubagent || 'rpcId' in source));
}

/** @param {Message} message */
function isReport({ source }) {
  return REPORT_KINDS.has(source.kind);
}

/** @param {Message[]} messages */
function textOf(messages) {
  const blocks = messages.flatMap(({ content }) => content).filter(({ type }) => type === 'text');
  return boundedText(blocks.map(({ text }) => text).join('\n'));
}
