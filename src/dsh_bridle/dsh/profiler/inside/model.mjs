/** Puts a scripted model in the place of every provider, so that no config or plugin can route a request out. */
import { randomUUID } from 'node:crypto';
import { setImmediate as tick } from 'node:timers/promises';

import { wrap } from '../../../bundle/perf/wrap.js';
import { send } from '../../scripted/driven.mjs';

export const SCRIPTED = { provider: 'dsh-bridle', model: 'scripted' };

const WORDS_PER_REPLY = 10;
const NO_RETRIES = { mode: 'normal', maxRetries: 0, retryableCodes: [] };

/** @typedef {{ name: string, arguments: object }} ToolCall */

/**
 * By session: gives the next reply's call, from the names of the tools on offer. Other requests get plain text.
 * @type {Map<string, (offered: string[]) => ToolCall | undefined>}
 */
export const scripts = new Map();

/** @param {any} request */
async function* stream(request) {
  const offered = (request.tools ?? []).map((/** @type {any} */ tool) => tool.name);
  const call = request.purpose ? undefined : scripts.get(request.sessionId)?.(offered);
  const words = Array.from({ length: WORDS_PER_REPLY }, () => `${randomUUID().slice(0, 6)} `);
  yield { type: 'block-start', index: 0, blockType: 'text' };
  for (const text of words) yield await tick({ type: 'text-delta', index: 0, text });
  yield { type: 'block-end', index: 0, block: { type: 'text', text: words.join('') } };
  if (call) {
    const [id, name, json] = [randomUUID(), call.name, JSON.stringify(call.arguments)];
    yield { type: 'block-start', index: 1, blockType: 'tool-call' };
    yield { type: 'tool-call-delta', index: 1, id, name, argumentsDelta: json };
    yield { type: 'block-end', index: 1, block: { type: 'tool-call', id, name, arguments: json } };
  }
  yield { type: 'usage', usage: { inputTokens: 1, outputTokens: 1, totalTokens: 2 } };
  yield { type: 'finish', reason: { kind: call ? 'tool-calls' : 'stop' } };
}

/** @type {(provider: string, id: string) => Promise<object>} */
const resolveModel = async (provider, id) => ({ provider, id, name: id, context: { contextWindow: 1_000_000 } });

const adapter = {
  resolveModel,
  listModels: async () => [],
  imageRequestTarget: (/** @type {any[]} */ ...[, , { width, height, bytes }]) => ({ width, height, maxBytes: bytes }),
  prepareCall: async (/** @type {[string, string]} */ ...[provider, id]) => ({ model: await resolveModel(provider, id), stream }),
};

/** @param {any} ctx */
export function replaceProviders(ctx) {
  /** Runs as the service comes up, before anything can use it. @type {(name: string, service: any) => void} */
  const replace = (name, service) => {
    if (name !== 'llm' || !service) return;
    const llm = service[Symbol.for('cordis.original')] ?? service;
    try {
      wrap(llm, 'registration', (_real, id) => ({ adapter, provider: { id, name: id }, retryPolicy: NO_RETRIES }));
      wrap(llm, 'discoverModels', async () => []);
    } catch (error) {
      send({ error: `This version of the host cannot be kept from its model providers, so it was not run (${error}).` });
      process.exit(1);
    }
  };
  ctx.on('internal/service', replace, { global: true, prepend: true });
}
