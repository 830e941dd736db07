/** Counts each model request, cuts a stream that the engine stops, and has it asked for again. */
import { notice, STREAM_CUT } from '../marks.js';
import { enforceStop } from '../stops.js';
import { Batches } from './batches.js';
import { unlessCancelled } from './cancel.js';
import { Meter } from './meter.js';

/** @import { Governor } from '../governor.js' */
/** @import { Chunk, Context, HostAgent, RequestOptions } from '../types.js' */
/** @typedef {{agent: HostAgent, failure: {code: string}, signal: AbortSignal}} Failure */

const CUT = { type: 'finish', reason: { kind: 'error', failure: STREAM_CUT } };
const RETRY = { kind: 'retry' };

/**
 * @param {Context} ctx
 * @param {Governor} governor
 */
export function hookStreams(ctx, governor) {
  ctx.on('llm/stream', (/** @type {RequestOptions} */ options, /** @type {() => AsyncIterable<Chunk>} */ next) => {
    return watch(next(), options, governor);
  });

  ctx.on('agent/request-error', async (/** @type {Failure} */ failed, /** @type {() => Promise<any>} */ next) => {
    const { agent, failure, signal } = failed;
    const action = failure.code === STREAM_CUT.code ? RETRY : await next();
    const tally = governor.tallyOf(agent);
    // The host sets no limit to retries, so the engine is asked about each. A wrap-up that fails still ends in its stop.
    const type = action?.kind === 'retry' ? 'Retry' : tally.halt && 'Step';
    if (!type) return action;
    await unlessCancelled(Promise.resolve(tally.billed), signal);
    const verdict = await unlessCancelled(governor.ask(tally, { type }), signal);
    if (verdict?.action === 'stop') throw await enforceStop(ctx, governor, agent, verdict);
    if (verdict) agent.session.append('user/message', notice(verdict), { surfaceOp: 'append' });
    return action;
  }, { prepend: true });
}

/**
 * @param {AsyncIterable<Chunk>} stream
 * @param {RequestOptions} options
 * @param {Governor} governor
 * @returns {AsyncIterable<Chunk>}
 */
async function* watch(stream, options, governor) {
  const tally = options.sessionId && !options.purpose ? governor.find(options.sessionId) : undefined;
  const [meter, batches] = [new Meter(options, tally), tally && new Batches(governor, tally)];
  try {
    for await (const chunk of stream) {
      meter.add(chunk);
      const behind = batches?.add(chunk);
      if (behind) await unlessCancelled(behind, options.signal);
      if (batches?.stopped) return yield CUT;
      yield chunk;
    }
  } finally {
    batches?.send();
    governor.bill(options.sessionId, meter.usage());
  }
}
