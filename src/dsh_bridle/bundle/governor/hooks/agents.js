/** Agents coming and going, and what their sessions log between steps. */
import { boundedName } from '../bounds.js';
import { keepWaiting } from '../stops.js';
import { unlessCancelled } from './cancel.js';

/** @import { HostAgent, Message } from '../types.js' */

/**
 * @param {import('../types.js').Context} ctx
 * @param {import('../governor.js').Governor} governor
 */
export function hookAgents(ctx, governor) {
  let workflows = 0;
  ctx.on('workflow/start', () => void workflows++);
  ctx.on('workflow/end', () => void (workflows = Math.max(0, workflows - 1)));

  ctx.on('agent/created', (/** @type {{agent: HostAgent, signal?: AbortSignal}} */ { agent, signal }) => {
    const { admission } = governor.tallyOf(agent);
    // A child that cannot start would fail a whole workflow, so there it starts, and fails at its first step.
    if (!admission || workflows) return undefined;
    return unlessCancelled(admission, signal).then((refusal) => {
      if (refusal) throw new Error(refusal.message); // The call that asked for the subagent fails with this.
    });
  }, { prepend: true });

  ctx.on('agent/disposed', (/** @type {{agent: HostAgent}} */ { agent }) => governor.forget(agent.id));

  ctx.on('agent/inbox/inserted', (/** @type {{agent: HostAgent, message: Message}} */ { agent, message }) => {
    keepWaiting(governor, agent, [message]).catch(() => {}); // The agent has been disposed of.
  });

  ctx.on('user-questions/request', async (/** @type {{agent?: HostAgent}} */ { agent }, /** @type {() => unknown} */ next) => {
    try {
      return await next();
    } finally {
      const tally = agent && governor.find(agent.id);
      if (tally) governor.ask(tally, { type: 'Waited' });
    }
  }, { prepend: true });

  ctx.on('session/event', (/** @type {{id: string}} */ session, /** @type {{type: string, data: any}} */ { type, data }) => {
    if (type === 'command/run' || type === 'goal/change') return tellOfAct(session.id, type, data);
    const tally = governor.find(session.id);
    if (!tally) return;
    // A message is forgotten only once it is in the log, so that a cancel or a crash cannot lose it.
    if (type === 'user/message') tally.withheld.remove((data.message ?? data).id);
    if (type === 'approval/decided') governor.ask(tally, { type: 'Waited' });
    if (type === 'compaction/prune' || (type === 'compaction/end' && !data.error)) {
      tally.promptTokens = 0;
      governor.ask(tally, { type: 'Compaction' });
    }
  });

  /**
   * @param {string} id
   * @param {string} kind
   * @param {{name?: string, args?: string, operation?: string}} data
   */
  function tellOfAct(id, kind, { name, args, operation }) {
    const agent = ctx.get('agents')?.get(id);
    if (!agent) return;
    const data = { name, args: boundedName(args ?? ''), operation };
    governor.tell(governor.tallyOf(agent), { type: 'Logged', kind, data, in_turn: agent.status === 'running' });
  }
}
