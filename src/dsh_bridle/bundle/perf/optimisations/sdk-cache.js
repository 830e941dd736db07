/** In PTC mode each assembly renders the `tools:sdk` section from every tool. Keep the text, keyed by its content. */
import { recogniseAssemble, recogniseMethod, recogniseSchemaOf } from '../recognise.js';
import { snapshotOf } from '../snapshot.js';
import { overlay, untouched } from '../wrap.js';

const SECTION = 'tools:sdk';
const MAX_TEXTS = 32;

/**
 * One tool as the renderer gets it.
 * @typedef {{schema: any, parameters: import('../snapshot.js').Snapshot, output: import('../snapshot.js').Snapshot}} Entry
 */

/** @param {Entry} entry */
const schemaFrom = ({ schema, parameters, output }) => ({ ...schema, parameters: parameters.copy(), output: output.copy() });

/** @type {import('../run.js').Optimisation} */
export const sdkCache = {
  name: 'sdkCache',
  services: ['tools', 'systemPrompt'],
  counters: ['hits', 'misses', 'kept'],
  start(run, tools, prompt) {
    recogniseAssemble(prompt);
    recogniseSchemaOf(tools);
    recogniseMethod(tools, 'sdkSection', { mentions: ['render(this.sdkSchemas(context.scope)'] });
    recogniseMethod(tools, 'sdkSchemas', { uses: ['view', 'schemaOf'], mentions: ['definition.output.schema'] });
    const isStock = untouched(tools, 'sdkSchemas');
    const hostText = String(tools.sdkSection().text);
    const stockSchemaOf = Object.getPrototypeOf(tools).schemaOf;
    const isStockSchemaOf = untouched(tools, 'schemaOf');

    /** Most recently used first. Keys hold no objects, so no tool or agent. @type {{key: unknown[], text: string}[]} */
    const texts = [];
    /** @type {((caller: any, scope: unknown) => unknown[] | undefined) | undefined} */
    let supplier;

    /** Run the host's renderer on the schemas that `supply` gives. @param {() => string} render @param {typeof supplier} supply */
    function renderWith(render, supply) {
      supplier = supply;
      try {
        return render();
      } finally {
        supplier = undefined;
      }
    }

    /** Undefined if a tool is not plain data. @param {any} caller @param {unknown} scope @returns {Entry[] | undefined} */
    function entriesOf(caller, scope) {
      const entries = [];
      for (const definition of caller.view(scope).visible.values()) {
        if (definition.name === 'run_code') continue;
        const output = snapshotOf(definition.output.schema);
        const schema = stockSchemaOf.call(caller, definition, false);
        const parameters = snapshotOf(schema.parameters);
        if (!output || !parameters || Object(schema.description) === schema.description) return undefined;
        entries.push({ schema, parameters, output });
      }
      return entries;
    }

    /** @param {() => string} render */
    function cachedText(render) {
      /** @type {Entry[] | undefined} */
      let entries;
      // The section with no tools in it stands for all else that the text depends on, such as the language.
      const frame = renderWith(render, (caller, scope) => (entries = entriesOf(caller, scope)) && []);
      if (!entries) return frame;
      /** @type {unknown[]} */
      const key = [frame];
      for (const { schema, parameters, output } of entries) {
        key.push(schema.name, schema.description, schema.deferLoading, parameters.json, output.json);
      }
      const index = texts.findIndex((kept) => kept.key.length === key.length && kept.key.every((part, at) => part === key[at]));
      run.count(index < 0 ? 'misses' : 'hits');
      const text = index < 0 ? renderWith(render, () => entries?.map(schemaFrom)) : texts.splice(index, 1)[0].text;
      if (texts.unshift({ key, text }) > MAX_TEXTS) texts.pop();
      run.counters.kept = texts.length;
      return run.verifying ? run.verify('the cached SDK section', text, render()) : text;
    }

    run.wrap(tools, 'sdkSchemas', function (original, scope) {
      const supply = supplier;
      supplier = undefined;
      return supply?.(this, scope) ?? original.call(this, scope);
    });

    /** @param {Map<string, any>} sections One assembly's own list. */
    function withCachedText(sections) {
      const section = sections.get(SECTION);
      if (!section || String(section.text) !== hostText || !isStock() || !isStockSchemaOf()) return sections;
      const text = (/** @type {unknown} */ context) => cachedText(() => section.text(context));
      return sections.set(SECTION, { ...section, text });
    }

    run.wrap(prompt, 'assemble', function (original, ...args) {
      const { layers } = this;
      const merge = (/** @type {unknown[]} */ ...request) => withCachedText(layers.merge(...request));
      return original.apply(overlay(this, { layers: overlay(layers, { merge }) }), args);
    });
  },
};
