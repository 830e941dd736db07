/**
 * Ways to run the host's own `assemble` over substitutes for its parts. Each takes the prompt service and returns a
 * stand-in to pass as `this`, so ordering, `complete` sections and the waterfall all stay the host's.
 */
import { recogniseMethod } from './recognise.js';
import { snapshotOf } from './snapshot.js';
import { overlay } from './wrap.js';

/** @param {any} prompt */
export function recogniseAssemble(prompt) {
  recogniseMethod(prompt, 'assemble', {
    uses: ['layers', 'toolOrder', 'ctx'],
    mentions: [
      'this.layers.merge(',
      'this.layers.global.toolProviders.values()',
      'structuredClone(parameters)',
      'this.ctx.waterfall(scopeTarget(this, scope), "system-prompt/assemble", assembly,',
    ],
  });
  if (!prompt.layers?.global?.sections) throw new Error('the host has no systemPrompt.layers.global.sections');
}

/**
 * Calls `finish` with the assembly before any listener sees it.
 * @param {any} prompt
 * @param {(assembly: any) => void} finish
 */
export function beforeWaterfall(prompt, finish) {
  const { ctx } = prompt;
  const waterfall = (/** @type {any[]} */ ...args) => {
    finish(args[2]);
    return ctx.waterfall(...args);
  };
  return overlay(prompt, { ctx: overlay(ctx, { waterfall }) });
}

/**
 * Lets `substitute` give another `text` to each section and context whose text is computed.
 * @param {any} prompt
 * @param {(entry: any, kind: 'sections' | 'contexts') => unknown} substitute Returns undefined to leave one alone.
 */
export function withTexts(prompt, substitute) {
  const { layers } = prompt;
  const merge = (/** @type {unknown} */ scope, /** @type {Function} */ pick) => {
    const entries = layers.merge(scope, pick);
    const kind = /** @type {const} */ (['sections', 'contexts']).find((table) => layers.global[table] === pick(layers.global));
    for (const [name, entry] of kind ? entries : []) {
      const text = kind && typeof entry.text === 'function' ? substitute(entry, kind) : undefined;
      if (text !== undefined) entries.set(name, new Proxy({}, { get: (_, key) => (key === 'text' ? text : entry[key]) }));
    }
    return entries;
  };
  return overlay(prompt, { layers: overlay(layers, { merge }) });
}

let tickets = 0n;

/**
 * Keeps plain tool parameters away from the host's `structuredClone`, which gets a ticket in their place.
 * `fill` then gives each such tool its parameters.
 * @param {any} prompt
 * @param {(tool: any, snapshot: import('./snapshot.js').Snapshot, source: object) => void} fill
 */
export function withParameters(prompt, fill) {
  /** @type {Map<unknown, {snapshot: import('./snapshot.js').Snapshot, source: object}>} */
  const kept = new Map();

  /** @param {any} schema */
  function exchange(schema) {
    const { name, description, parameters, deferLoading } = schema;
    const snapshot = snapshotOf(parameters);
    if (!snapshot?.isTree) return { name, description, parameters, deferLoading };
    kept.set(++tickets, { snapshot, source: parameters });
    return { name, description, parameters: tickets, deferLoading };
  }

  /** @param {Function} provider */
  const exchanging = (provider) => (/** @type {unknown} */ context) => {
    const result = provider(context);
    return { schemas: result.schemas.map(exchange), knownNames: result.knownNames };
  };

  const { layers } = prompt;
  const toolProviders = { values: () => Array.from(layers.global.toolProviders.values(), exchanging) };
  const global = overlay(layers.global, { toolProviders });
  return beforeWaterfall(overlay(prompt, { layers: overlay(layers, { global }) }), ({ tools }) => {
    for (const tool of tools) {
      const entry = kept.get(tool.parameters);
      if (entry) fill(tool, entry.snapshot, entry.source);
    }
  });
}
