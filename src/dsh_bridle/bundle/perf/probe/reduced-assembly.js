/** The host's own `assemble`, waterfall included, over an assembly whose costly parts are computed when first read. */
import { defineLazy } from '../lazy.js';
import { recogniseAssemble, recogniseToolCopy } from '../recognise.js';
import { deferToolLists } from './tool-lists.js';

export const PTC_ONLY = 'tools:ptc-only';
const FILTER = Symbol.for('cordis.filter');

/** @typedef {(caller: any, context: any) => Promise<any>} Assemble `caller` is the service as the caller sees it. */

/**
 * @param {import('../run.js').Run} run
 * @param {any} tools
 * @param {any} prompt
 * @returns {Assemble}
 */
export function reducedAssembler(run, tools, prompt) {
  recogniseAssemble(prompt);
  const keepsDeferLoading = recogniseToolCopy(prompt);
  const listLater = deferToolLists(run, tools);
  const { assemble } = Object.getPrototypeOf(prompt);

  /** @param {any} schema */
  function lazyTool({ name, description, parameters, deferLoading }) {
    const tool = { name, description };
    defineLazy(tool, 'parameters', () => structuredClone(parameters));
    return keepsDeferLoading && deferLoading === true ? Object.assign(tool, { deferLoading }) : tool;
  }

  return (caller, context) => {
    const { layers, toolOrder } = prompt;
    const { global } = layers;
    const skipped = { sections: new Map(), contexts: new Map() };
    /** @type {(() => any[])[]} */
    const lists = [];

    /** @param {unknown} scope @param {Function} pick */
    function merge(scope, pick) {
      return skipTexts(layers.merge(scope, pick), pick(global) === global.sections ? skipped.sections : skipped.contexts);
    }

    /** @param {Function} provider */
    const skipping = (provider) => () => {
      lists.push(listLater(() => provider(context)));
      return { schemas: [] };
    };

    /** @param {any} carrier @param {string} event @param {any} assembly @param {unknown[]} rest */
    function waterfall(carrier, event, assembly, ...rest) {
      deferTexts(assembly.sections, skipped.sections, context);
      deferTexts(assembly.contexts, skipped.contexts, context);
      const scoped = assembly.tools;
      const allTools = () => [...lists.flatMap((list) => list()).map(lazyTool), ...scoped].sort(byName);
      if (lists.length) defineLazy(assembly, 'tools', allTools);
      return caller.ctx.waterfall(carrier, event, assembly, ...rest);
    }

    // A configured order is the host's to apply and to check, so then it gets the tools.
    const toolProviders = toolOrder ? global.toolProviders : Array.from(global.toolProviders.values(), skipping);
    const standIn = {
      layers: { global: { ...global, toolProviders }, chainLayers: layers.chainLayers.bind(layers), merge },
      toolOrder,
      ctx: { waterfall },
      [FILTER]: prompt[FILTER]?.bind(caller),
    };
    return assemble.call(standIn, context);
  };
}

/** Move the entries whose text can wait into `skipped`, and leave blanks. @param {Map<string, any>} entries @param {Map<string, any>} skipped */
function skipTexts(entries, skipped) {
  entries.forEach((entry, key) => {
    if (typeof entry.text !== 'function' || entry.name === PTC_ONLY || entry.complete === true) return;
    const { name, order, interpolate, required } = entry;
    skipped.set(name, entry);
    entries.set(key, { name, order, interpolate, required, text: '' });
  });
  return entries;
}

/** @param {any[]} parts @param {Map<string, any>} skipped @param {unknown} context */
function deferTexts(parts, skipped, context) {
  for (const part of parts) {
    const entry = skipped.get(part.name);
    if (entry) defineLazy(part, 'text', () => entry.text(context));
  }
}

/** @param {{name: string}} a @param {{name: string}} b */
const byName = (a, b) => Number(a.name > b.name) - Number(a.name < b.name);
