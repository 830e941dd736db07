/**
 * dsh-ops assembles a whole prompt to learn whether an agent is in PTC mode. Its probe gets the host's real assembly
 * and waterfall, in which the parts that it does not need are computed only if someone reads them.
 */
import util from 'node:util';

import { beforeWaterfall, recogniseAssemble, withParameters, withTexts } from '../assembly.js';
import { ProbeDetector } from '../dsh-ops.js';
import { defineLazy } from '../lazy.js';

const PTC_ONLY = 'tools:ptc-only';
const GLOBAL = '__dshPerfPatchProbe';

/** @type {import('../run.js').Optimisation} */
export const shortProbe = {
  name: 'shortProbe',
  services: ['systemPrompt'],
  counters: ['hits', 'bypass', 'mismatches'],
  async start(run, prompt) {
    publishCounters(run);
    recogniseAssemble(prompt);
    if (!util.getCallSites) throw new Error(`Node ${process.version} has no util.getCallSites`);
    const detector = new ProbeDetector();
    const answer = run.verifying ? verifiedAnswer(run) : shortAnswer;

    run.wrap(prompt, 'assemble', function (original, ...args) {
      const isProbe = detector.isProbe(args[0]);
      run.count(isProbe ? 'hits' : 'bypass');
      return isProbe ? answer(original, this, args[0]) : original.apply(this, args);
    });
    await Promise.all([run.ctx.baseUrl, import.meta.url].filter(Boolean).map((base) => detector.search(base)));
  },
};

/** @param {Function} assemble @param {any} prompt @param {unknown} context @returns {Promise<any>} */
function shortAnswer(assemble, prompt, context) {
  const skipped = { sections: new Map(), contexts: new Map() };
  let reduced = withTexts(prompt, (entry, kind) => {
    if (entry.name === PTC_ONLY || entry.complete === true) return undefined;
    skipped[kind].set(entry.name, entry);
    return '';
  });
  reduced = withParameters(reduced, (tool, snapshot) => defineLazy(tool, 'parameters', () => snapshot.copy()));
  reduced = beforeWaterfall(reduced, (assembly) => {
    for (const [kind, entries] of Object.entries(skipped)) {
      for (const part of assembly[kind]) {
        const entry = entries.get(part.name);
        if (entry) defineLazy(part, 'text', () => entry.text(context));
      }
    }
  });
  return assemble.call(reduced, context);
}

/** What a probe's caller decides by. Other texts may hold the time, so two real assemblies differ in them too. @param {any} assembly */
function gist({ sections, tools }) {
  return [sections.map((/** @type {any} */ section) => (section.name === PTC_ONLY ? { ...section } : section.name)), tools];
}

/** @param {import('../run.js').Run} run @returns {typeof shortAnswer} */
function verifiedAnswer(run) {
  let changes = 0;
  for (const event of ['tools/change', 'system-prompt/change']) run.on(event, () => void changes++);
  return async (assemble, prompt, context) => {
    const before = changes;
    const [real, short] = await Promise.all([
      assemble.call(prompt, context),
      shortAnswer(assemble, prompt, context).then(gist).catch(String),
    ]);
    // After a change, such as a listener withdrawing tools, the two answer different questions.
    if (changes === before) run.verify("the short answer to dsh-ops's probe", short, gist(real));
    return real;
  };
}

/** dsh-perf-patch's global, for scripts that read it. @param {import('../run.js').Run} run */
function publishCounters(run) {
  const scope = /** @type {Record<string, unknown>} */ (globalThis);
  const { counters } = run;
  const ours = {
    get hits() { return counters.hits; },
    get bypass() { return counters.bypass; },
    get mismatches() { return counters.mismatches; },
    get enabled() { return run.active; },
  };
  run.ctx.effect(() => {
    const previous = scope[GLOBAL];
    scope[GLOBAL] = ours;
    return () => {
      if (scope[GLOBAL] !== ours) return;
      if (previous === undefined) delete scope[GLOBAL];
      else scope[GLOBAL] = previous;
    };
  });
}
