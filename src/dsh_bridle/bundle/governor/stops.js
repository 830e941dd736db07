/** Ends a turn so that nothing is lost and the person hears of it, and takes up the goal when they go on. */
import { log } from '../log.js';
import { boundedName } from './bounds.js';
import { stopError } from './marks.js';

/** @import { Governor } from './governor.js' */
/** @import { Context, HostAgent, Message, Ruling } from './types.js' */

/**
 * @param {Context} ctx
 * @param {Governor} governor
 * @param {HostAgent} agent
 * @param {Ruling} verdict
 * @returns {Promise<Error>} To throw.
 */
export function enforceStop(ctx, governor, agent, verdict) {
  const tally = governor.tallyOf(agent);
  const { journal, top, totals } = tally.tree;
  const isNew = tally.isTop ? !journal.stop : !tally.stopEnforced;
  tally.stopEnforced = true;
  if (tally.isTop) {
    const goal = ctx.get('goals')?.get(agent);
    if (goal?.activation === 'armed') journal.goal = goal.id; // The host disarms it when the turn fails.
    else if (goal?.phase !== 'active') journal.goal = undefined;
    const { rule, reasons: reason, calls = [], choices = [] } = verdict;
    const { turn } = tally.position;
    const spent = { cost: totals?.turn_cost ?? 0, currency: totals?.currency[0] ?? 'USD' };
    const where = { time: Date.now(), turn, lastTurn: turn };
    if (journal.stop) journal.stop.lastTurn = turn;
    else journal.stops.push({ ...where, rule, reason, calls, ...spent, choices, chosen: null, goal: journal.goal });
    journal.save();
    wakeWhenIdle(governor, agent).catch(() => {}); // The agent has been disposed of.
  }
  if (isNew) {
    const record = tally.isTop ? journal.stop : null;
    const title = boundedName(ctx.get('sessionTitle')?.get(top.session)?.title ?? '');
    governor.tell(tally, { type: 'Stopped', title, language: governor.language }).then((spent) => {
      if (!record || !spent || record.cost === spent.cost) return;
      Object.assign(record, spent); // A price was still being looked up.
      journal.save();
    });
  }
  // A subagent's stop is read by its parent's model.
  return stopError(ctx, verdict.shown?.[tally.isSubagent ? 'en' : governor.language] ?? verdict.message);
}

/**
 * @param {Context} ctx
 * @param {HostAgent} agent
 * @param {import('./journal.js').Journal} journal
 */
export function resumeGoal(ctx, agent, journal) {
  const [goals, paused] = [ctx.get('goals'), journal.goal];
  journal.goal = undefined;
  journal.save();
  const { id, revision, phase, activation } = goals?.get(agent) ?? {};
  if (id !== paused || phase !== 'active' || activation === 'armed') return;
  try {
    goals.resume(agent, { id, revision });
  } catch (error) {
    log(`The goal could not be resumed: ${error}`); // It has used up its rounds.
  }
}

/**
 * After a turn that fails, the host leaves queued messages waiting. Sending the last one again keeps their order.
 * @param {Governor} governor
 * @param {HostAgent} agent
 */
async function wakeWhenIdle(governor, agent) {
  await agent.whenIdle();
  const last = agent.inbox.nextTurn.at(-1);
  if (last) return void (agent.inbox.remove(last.id) && agent.followup(last));
  const waiting = [...agent.inbox.nextStep];
  if (!(await keepWaiting(governor, agent, waiting))?.person) return;
  const latest = agent.inbox.nextStep.at(-1);
  if (latest && agent.inbox.remove(latest.id)) agent.steer(latest);
}

/**
 * Stores the messages that wait for a stopped agent's next step, since the host empties its inbox when it shuts down.
 * @param {Governor} governor
 * @param {HostAgent} agent
 * @param {Message[]} messages
 */
export async function keepWaiting(governor, agent, messages) {
  const tally = governor.find(agent.id);
  if (!tally?.isTop || !tally.tree.journal.stop || !messages.length) return undefined;
  const heard = await governor.who(tally, messages);
  for (const [place, message] of messages.entries()) {
    const stillWaits = agent.inbox.nextStep.some(({ id }) => id === message.id);
    if (heard?.keep[place] && stillWaits) tally.withheld.add(message, heard.recurs[place]);
  }
  return heard;
}
