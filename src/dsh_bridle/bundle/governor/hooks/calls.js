/** Tool calls and their results. dsh/facts.py adds what the host's own tools mean. */
import { boundedArguments, boundedName, boundedText, digestOfValue } from '../bounds.js';
import { listedDenial } from '../deny-list.js';
import { denialInfo } from '../marks.js';
import { unlessCancelled } from './cancel.js';
import { Holds } from './holds.js';
import { isRunning, jobNamedIn } from './jobs.js';
import { Programs } from './programs.js';

/** @import { Block, Context, Execution, Verdict } from '../types.js' */
/** @typedef {{number: number, verdict: Promise<Verdict | null>, denial?: Promise<Verdict | null>, blocked: boolean}} Case */
/** @typedef {{isError: boolean, content: (Block & {attachment?: any})[], value?: any, meta?: any}} Outcome */

/**
 * @param {Context} ctx
 * @param {import('../governor.js').Governor} governor
 */
export function hookCalls(ctx, governor) {
  /** @type {WeakMap<Execution, Case>} */
  const cases = new WeakMap();
  const programs = new Programs(ctx);
  const holds = new Holds(ctx, governor);

  /**
   * The first stage that sees a call asks about it: another plugin, or the host, may skip the earlier ones.
   * @param {Execution} exec
   */
  function caseOf(exec) {
    let found = cases.get(exec);
    if (!found) {
      const number = exec.agent ? governor.tallyOf(exec.agent).callsSeen++ : -1;
      cases.set(exec, (found = { number, verdict: judge(exec), blocked: false }));
    }
    return found;
  }

  /** @param {Execution} exec */
  async function judge(exec) {
    const tool = boundedName(exec.name);
    const listed = listedDenial(governor.settings, tool);
    if (!exec.agent) return listed;
    const tally = governor.tallyOf(exec.agent);
    const [id, parent] = [boundedName(exec.callId), exec.parent ? boundedName(exec.rootCallId) : null];
    const job = jobNamedIn(ctx, exec);
    const call = { id, tool, arguments: boundedArguments(exec.arguments), parent, alive: job && isRunning(job) };
    const verdict = (await unlessCancelled(governor.ask(tally, { type: 'Call', ...call }), exec.signal)) ?? listed;
    if (!verdict || paces(verdict)) tally.calls++;
    // A program can catch denials for ever.
    else if (parent && tally.halt && !governor.settings.observe) programs.stopParentOf(exec);
    return verdict;
  }

  /**
   * Settles once a paced poll has waited.
   * @param {Execution} exec
   */
  function denialOf(exec) {
    const found = caseOf(exec);
    return (found.denial ??= found.verdict.then(async (verdict) => {
      found.blocked = verdict !== null && !paces(verdict);
      if (found.blocked || !verdict) return verdict;
      await holds.hold(exec, Math.min(Number(verdict.retry_after) * 1000, programs.spareMs(exec)));
      return null;
    }));
  }

  ctx.on('tools/pre-execute', async (/** @type {Execution} */ exec, /** @type {() => Promise<unknown>} */ next) => {
    const denial = await denialOf(exec);
    return denial ? { kind: 'deny', reason: denial.message, info: denialInfo(denial) } : next();
  }, { prepend: true });

  ctx.on('tools/execute', async (/** @type {Execution} */ exec, /** @type {() => Promise<unknown>} */ next) => {
    const denial = await denialOf(exec);
    if (!denial) return exec.parent || !exec.agent ? next() : programs.run(exec, next);
    const error = { message: denial.message, info: denialInfo(denial) };
    return { isError: true, content: [{ type: 'text', text: `Error: ${denial.message}` }], error };
  }, { prepend: true });

  ctx.on('tools/result', (/** @type {Execution} */ exec, /** @type {Outcome} */ result) => {
    const tally = exec.agent && governor.find(exec.agent.id); // A call can outlast its agent.
    if (!tally) return;
    const { number, blocked } = caseOf(exec);
    governor.ask(tally, { type: 'HostResult', id: boundedName(exec.callId), blocked, ...outline(result) }, number);
  });
}

/** @param {Verdict} verdict */
function paces({ action, retry_after: seconds }) {
  return action === 'deny' && seconds !== undefined;
}

/**
 * What a log keeps of a result, and the exit code, which tells a marker from output that looks like one.
 * @param {Outcome} result
 */
function outline({ isError, content, value, meta }) {
  const texts = content.filter(({ type }) => type === 'text').map(({ text }) => text);
  const others = content.filter(({ type }) => type !== 'text').map((block) => block.attachment?.attachmentId ?? block);
  return {
    text: boundedText(texts.join('\n')),
    is_error: isError,
    exit_code: Number.isSafeInteger(value?.exitCode) ? value.exitCode : undefined,
    digest: others.length ? digestOfValue(others) : undefined,
    hunks: Array.isArray(meta?.diffs) ? meta.diffs.length : undefined,
  };
}
