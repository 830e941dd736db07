/** Agents coming and going, and what their sessions log about tokens and compaction. */
import { unlessCancelled } from './cancel.js';

/** @import { HostAgent } from '../types.js' */

/**
 * @param {import('../types.js').Context} ctx
 * @param {import('../governor.js').Governor} governor
 */
export function hookAgents(ctx, governor) {
  ctx.on('agent/created', (/** @type {{agent: HostAgent, signal?: AbortSignal}} */ { agent, signal }) => {
    const { admission } = governor.tallyOf(agent);
    if (!admission) return undefined;
    return unlessCancelled(admission, signal).then((refusal) => {
      if (refusal) throw new Error(refusal.message); // The call that asked for the subagent fails with this.
    });
  }, { prepend: true });

  ctx.on('agent/disposed', (/** @type {{agent: HostAgent}} */ { agent }) => governor.forget(agent.id));

  ctx.on('session/event', (/** @type {{id: string}} */ session, /** @type {{type: string, data: any}} */ event) => {
    const tally = governor.find(session.id);
    if (!tally) return;
    const shortened = event.type === 'compaction/prune' || (event.type === 'compaction/end' && !event.data.error);
    if (shortened) governor.ask(tally, { type: 'Compaction' });
    const usage = (event.type === 'assistant/message' || event.type === 'compaction/summary') && event.data.usage;
    if (!usage) return;
    const [input, output] = [count(usage.inputTokens), count(usage.outputTokens)];
    const cache = count(usage.cacheReadTokens) + count(usage.cacheWriteTokens);
    tally.tree.tokens += input + output + cache;
    governor.ask(tally, { type: 'Usage', input_tokens: input, output_tokens: output, cache_tokens: cache });
  });
}

/** @param {any} tokens */
function count(tokens) {
  return Number.isSafeInteger(tokens) && tokens > 0 ? tokens : 0;
}
