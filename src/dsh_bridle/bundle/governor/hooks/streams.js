/** Sends the model's text to the engine in batches, and cuts a stream that it stops. */
import { KEPT_END } from '../bounds.js';
import { unlessCancelled } from './cancel.js';

/** @import { Governor } from '../governor.js' */
/** @import { Tally } from '../tally.js' */
/** @typedef {{type: string, text?: string, reason?: object}} Chunk */
/** @typedef {{sessionId?: string, purpose?: string, signal?: AbortSignal}} Options */

const BATCH = 512;
// The engine reads far faster than a model writes, so only text that comes in one burst gets this far ahead of it.
const MOST_UNJUDGED = 2048;

/**
 * @param {import('../types.js').Context} ctx
 * @param {Governor} governor
 */
export function hookStreams(ctx, governor) {
  ctx.on('llm/stream', (/** @type {Options} */ options, /** @type {() => AsyncIterable<Chunk>} */ next) => {
    const tally = options.sessionId && !options.purpose && governor.find(options.sessionId);
    return tally ? watch(next(), new Batches(governor, tally), options.signal) : next();
  });
}

/**
 * @param {AsyncIterable<Chunk>} stream
 * @param {Batches} batches
 * @param {AbortSignal | undefined} signal
 * @returns {AsyncIterable<Chunk>}
 */
async function* watch(stream, batches, signal) {
  try {
    for await (const chunk of stream) {
      const reasoning = chunk.type === 'reasoning-delta';
      const text = reasoning || chunk.type === 'text-delta' ? (chunk.text ?? '') : '';
      if (text && batches.stopped) return yield { type: 'finish', reason: { kind: 'max-tokens' } };
      yield chunk;
      for (let start = 0; start < text.length && !batches.stopped; start += KEPT_END) {
        batches.add(text.slice(start, start + KEPT_END), reasoning);
        if (batches.unjudged > MOST_UNJUDGED) await unlessCancelled(batches.judged, signal);
      }
    }
  } finally {
    batches.send();
  }
}

class Batches {
  stopped = false;
  unjudged = 0;
  judged = Promise.resolve();
  #text = '';
  #reasoning = false;
  #governor;
  #tally;

  /**
   * @param {Governor} governor
   * @param {Tally} tally
   */
  constructor(governor, tally) {
    this.#governor = governor;
    this.#tally = tally;
  }

  /**
   * @param {string} text
   * @param {boolean} reasoning
   */
  add(text, reasoning) {
    if (reasoning !== this.#reasoning) this.send();
    this.#reasoning = reasoning;
    this.#text += text;
    if (this.#text.length >= BATCH) this.send();
  }

  send() {
    const text = this.#text.toWellFormed();
    if (!text) return;
    this.#text = '';
    this.unjudged += text.length;
    const asked = this.#governor.ask(this.#tally, { type: 'StreamText', text, reasoning: this.#reasoning });
    this.judged = asked.then((verdict) => {
      this.unjudged -= text.length;
      this.stopped ||= verdict?.action === 'stop';
    });
  }
}
