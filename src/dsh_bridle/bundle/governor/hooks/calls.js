/** Tool calls and their results. */
import { boundedArguments, boundedName, boundedText } from '../bounds.js';
import { listedDenial } from '../deny-list.js';
import { denialInfo } from '../marks.js';
import { unlessCancelled } from './cancel.js';

/** @import { Block, Context, Execution, Verdict } from '../types.js' */
/** @typedef {{number: number, denial: Promise<Verdict | null>, blocked: boolean}} Case */

const PROGRAM_TOOL = 'run_code';

/**
 * @param {Context} ctx
 * @param {import('../governor.js').Governor} governor
 */
export function hookCalls(ctx, governor) {
  /** @type {WeakMap<Execution, Case>} */
  const cases = new WeakMap();
  /** @type {Map<string, AbortController>} */
  const programs = new Map();
  const programKey = (/** @type {Execution} */ exec) => `${exec.agent?.id} ${exec.rootCallId}`;

  /**
   * The first stage that sees a call asks about it: another plugin, or the host, may skip the earlier ones.
   * @param {Execution} exec
   */
  function caseOf(exec) {
    let found = cases.get(exec);
    if (!found) {
      const number = exec.agent ? governor.tallyOf(exec.agent).callsSeen++ : -1;
      cases.set(exec, (found = { number, denial: judge(exec), blocked: false }));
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
    const asked = governor.ask(tally, { type: 'Call', id, tool, arguments: boundedArguments(exec.arguments), parent });
    const denial = (await unlessCancelled(asked, exec.signal)) ?? listed;
    if (!denial) tally.calls++;
    // A program can catch denials for ever.
    else if (parent && tally.halt && !governor.settings.observe) programs.get(programKey(exec))?.abort();
    return denial;
  }

  /** @param {Execution} exec */
  async function denialOf(exec) {
    const found = caseOf(exec);
    const denial = await found.denial;
    found.blocked = denial !== null;
    return denial;
  }

  /**
   * @param {Execution} exec
   * @param {() => Promise<unknown>} next
   */
  async function runProgram(exec, next) {
    const [key, signal, stopper] = [programKey(exec), exec.signal, new AbortController()];
    programs.set(key, stopper);
    exec.signal = AbortSignal.any([signal, stopper.signal]);
    try {
      return await next();
    } finally {
      exec.signal = signal;
      programs.delete(key);
    }
  }

  ctx.on('tools/pre-execute', async (/** @type {Execution} */ exec, /** @type {() => Promise<unknown>} */ next) => {
    const denial = await denialOf(exec);
    return denial ? { kind: 'deny', reason: denial.message, info: denialInfo(denial) } : next();
  }, { prepend: true });

  ctx.on('tools/execute', async (/** @type {Execution} */ exec, /** @type {() => Promise<unknown>} */ next) => {
    const denial = await denialOf(exec);
    if (!denial) return exec.name === PROGRAM_TOOL && !exec.parent ? runProgram(exec, next) : next();
    const error = { message: denial.message, info: denialInfo(denial) };
    return { isError: true, content: [{ type: 'text', text: `Error: ${denial.message}` }], error };
  }, { prepend: true });

  ctx.on('tools/result', (/** @type {Execution} */ exec, /** @type {{isError: boolean, content: Block[]}} */ result) => {
    const tally = exec.agent && governor.find(exec.agent.id); // A call can outlast its agent.
    if (!tally) return;
    const { number, blocked } = caseOf(exec);
    const text = boundedText(result.content.map(asText).join('\n'));
    const outcome = { text, is_error: result.isError, blocked };
    governor.ask(tally, { type: 'Result', id: boundedName(exec.callId), ...outcome }, number);
  });
}

/** @param {Block} block */
function asText(block) {
  return block.type === 'text' ? block.text : JSON.stringify(block);
}
