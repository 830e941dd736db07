// An imitation of dsh-perf-patch, written from its README, faults included.
// The original leaves its wrappers behind; with `restores`, unloading puts back what it found instead.
export const name = 'old-patch';
export const inject = ['tools', 'systemPrompt', 'agents'];

export function apply(ctx, { restores = false } = {}) {
  const [tools, prompt, agents] = inject.map((service) => ctx[service][Symbol.for('cordis.original')]);
  function replace(target, key, make) {
    const found = target[key];
    target[key] = make(found);
    if (restores) ctx.effect(() => () => void (target[key] = found));
  }

  let mounting = 0;
  let muted = false;
  replace(tools.layers, 'onChange', (found) => () => (mounting ? void (muted = true) : found()));
  for (const method of ['create', 'resume']) {
    replace(agents, method, (found) => async function (options) {
      mounting++;
      try {
        return await found.call(this, options);
      } finally {
        if (--mounting === 0 && muted) {
          muted = false;
          tools.layers.onChange();
        }
      }
    });
  }

  let lists = new Map();
  const schemas = new WeakMap();
  ctx.on('tools/change', () => void (lists = new Map()));
  ctx.effect(() => () => void (lists = undefined));
  replace(tools, 'schemas', (found) => function (scope) {
    if (!lists) return found.call(this, scope);
    if (!lists.has(scope)) lists.set(scope, found.call(this, scope));
    return lists.get(scope);
  });
  replace(tools, 'schemaOf', (found) => function (definition, detach) {
    if (!detach) return found.call(this, definition, detach);
    if (!schemas.has(definition)) {
      const { name, description, parameters } = found.call(this, definition, true);
      schemas.set(definition, { name, description, parameters });
    }
    return schemas.get(definition);
  });

  const counters = (globalThis.__dshPerfPatchProbe = { hits: 0, bypass: 0, mismatches: 0, enabled: true });
  replace(prompt, 'assemble', (found) => async function (context = {}) {
    if (!new Error().stack.includes('dsh-ops/lib/presentation.js')) {
      counters.bypass++;
      return found.call(this, context);
    }
    counters.hits++;
    const section = prompt.layers.merge(context.scope, (layer) => layer.sections).get('tools:ptc-only');
    return { sections: [{ name: 'tools:ptc-only', text: section?.text(context) ?? '' }], contexts: [], tools: [] };
  });
}
