/** The tokens of one model request: those that the provider reports, or else an estimate. */
import { boundedName } from '../bounds.js';
import { textOf } from './batches.js';

/** @import { Chunk, RequestOptions } from '../types.js' */

const BYTES_IN_A_TOKEN = 4; // As in logs/requests.py.

export class Meter {
  /** @type {Chunk['usage']} */
  #reported;
  #replyBytes = 0;
  #options;
  #tally;

  /**
   * @param {RequestOptions} options
   * @param {import('../tally.js').Tally | undefined} tally Of the agent whose step this is.
   */
  constructor(options, tally) {
    this.#options = options;
    this.#tally = tally;
  }

  /** @param {Chunk} chunk */
  add(chunk) {
    if (chunk.type === 'usage') this.#reported = chunk.usage;
    else this.#replyBytes += Buffer.byteLength(textOf(chunk));
  }

  /** The fields of the event `Usage`. */
  usage() {
    const { provider, model, purpose } = this.#options;
    const tokens = this.#asReported() ?? this.#estimate();
    if (this.#tally) this.#tally.promptTokens = tokens.input_tokens + tokens.cache_tokens;
    return { ...tokens, provider: boundedName(provider), model: boundedName(model), aside: Boolean(purpose) };
  }

  #asReported() {
    const { inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = this.#reported ?? {};
    const [input, output, read, written] = [inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens].map(count);
    if (!(input + output + read + written)) return null;
    return { input_tokens: input, output_tokens: output, cache_tokens: read + written, cache_write_tokens: written };
  }

  #estimate() {
    const { messages, tools, system } = this.#options;
    const prompt = Math.ceil(Buffer.byteLength(JSON.stringify([messages, tools, system])) / BYTES_IN_A_TOKEN);
    const cached = this.#tally?.promptTokens ?? 0;
    const output = Math.ceil(this.#replyBytes / BYTES_IN_A_TOKEN);
    return { input_tokens: Math.max(0, prompt - cached), output_tokens: output, cache_tokens: cached, estimated: true };
  }
}

/** @param {any} tokens */
function count(tokens) {
  return Number.isSafeInteger(tokens) && tokens > 0 ? tokens : 0;
}
