/** What starts a step, and the ways in which a turn is wrapped up and stopped. logs/translate.py reads the same. */
import { boundedText } from '../bounds.js';
import { sourceOf } from '../governor.js';
import { notice, stopError } from '../marks.js';
import { enforceStop, resumeGoal } from '../stops.js';
import { unlessCancelled } from './cancel.js';

/** @import { Tally } from '../tally.js' */
/** @import { Context, Hearing, HostAgent, Message } from '../types.js' */
/** @typedef {{agent: HostAgent, messages: Message[], turn: number, step: number, signal: AbortSignal}} Position */
/** @typedef {{kind: string, messages: Message[]}} Decision */

/**
 * @param {Context} ctx
 * @param {import('../governor.js').Governor} governor
 */
export function hookSteps(ctx, governor) {
  ctx.on('agent/pre-step', async (/** @type {Position} */ position, /** @type {() => Promise<Decision>} */ next) => {
    const { agent, turn, step, signal } = position;
    if (step === 1) await upholdStop(position);
    const decision = await next();
    if (decision.kind === 'reject' || signal.aborted || (step === 1 && !decision.messages.length)) return decision;
    const tally = governor.tallyOf(agent);
    tally.position = { turn, step };
    await unlessCancelled(Promise.all([tally.billed, step === 1 && governor.refresh(tally)]), signal);
    const hearing = hear(tally, decision.messages, step === 1);

    const refusal = tally.admission && (await unlessCancelled(tally.admission, signal));
    if (refusal && !(await hearing)?.person) throw await stopError(ctx, refusal.message);
    tally.admission = null;
    const verdict = await unlessCancelled(governor.ask(tally, { type: 'Step' }), signal);
    const heard = await unlessCancelled(hearing, signal);
    if (signal.aborted) return decision;
    if (verdict?.action === 'stop') {
      withhold(tally, decision.messages, heard);
      throw await enforceStop(ctx, governor, agent, verdict);
    }

    if (tally.isTop && tally.tree.journal.goal && heard?.person) resumeGoal(ctx, agent, tally.tree.journal);
    const warnings = tally.warnings.splice(0);
    const current = heard?.person ? warnings.filter((warning) => warning === verdict) : warnings;
    const notices = verdict?.action === 'wrap_up' ? [verdict] : current;
    const withheld = tally.withheld.messages.filter(({ id }) => !decision.messages.some((message) => message.id === id));
    if (!notices.length && !withheld.length) return decision;
    return { ...decision, messages: [...withheld, ...decision.messages, ...notices.map(notice)] };
  }, { prepend: true });

  // After a wrap-up no step follows, and the chat would not show who ended the turn.
  ctx.on('agent/turn-stopping', async (/** @type {Position} */ { agent, signal }) => {
    const tally = governor.tallyOf(agent);
    if (tally.opening) await unlessCancelled(tally.opening, signal); // The row was reloaded during this step.
    if (!tally.halt || governor.settings.observe) return;
    const verdict = await unlessCancelled(governor.ask(tally, { type: 'Step' }), signal);
    if (verdict?.action === 'stop') throw await enforceStop(ctx, governor, agent, verdict);
  }, { prepend: true });

  /**
   * Refuses a wake by anyone but a person ahead of the host's listeners, one of which would pay for a compaction.
   * @param {Position} position
   */
  async function upholdStop({ agent, messages, turn, step, signal }) {
    const tally = governor.tallyOf(agent);
    if (tally.opening) await unlessCancelled(tally.opening, signal);
    if (!tally.halt || !messages.length || governor.settings.observe) return;
    const heard = await unlessCancelled(governor.who(tally, messages), signal);
    if (!heard || heard.person || !tally.halt) return;
    hear(tally, messages, true);
    const verdict = await unlessCancelled(governor.ask(tally, { type: 'Step' }), signal);
    if (verdict?.action !== 'stop') return;
    tally.position = { turn, step };
    withhold(tally, messages, heard);
    throw await enforceStop(ctx, governor, agent, verdict);
  }

  /**
   * dsh/speakers.py decides who is a person.
   * @param {Tally} tally
   * @param {Message[]} messages
   * @param {boolean} startsTurn
   * @returns {Promise<Hearing | undefined>}
   */
  async function hear(tally, messages, startsTurn) {
    if (!messages.length) return undefined;
    const heard = messages.map((message) => ({ source: sourceOf(message), text: textOf(message) }));
    return governor.tell(tally, { type: 'Hear', messages: heard, is_subagent: tally.isSubagent, starts_turn: startsTurn });
  }
}

/**
 * With no word from the engine on who spoke, keeping too much is the lesser harm.
 * @param {Tally} tally
 * @param {Message[]} messages
 * @param {Hearing | null | undefined} heard
 */
function withhold(tally, messages, heard) {
  for (const [place, message] of messages.entries()) {
    if (heard?.keep[place] ?? true) tally.withheld.add(message, heard?.recurs[place]);
  }
}

/** @param {Message} message */
function textOf({ content }) {
  return boundedText(content.filter(({ type }) => type === 'text').map(({ text }) => text).join('\n'));
}
