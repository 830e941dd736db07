// Plays a seeded random sequence of changes, and notes what a plugin can observe after each.
import assert from 'node:assert';
import { createHash } from 'node:crypto';
import { setImmediate as tick } from 'node:timers/promises';

import { names, outcome, registerMany, signal, tool } from './lab.mjs';

const NAMES = ['t_a', 't_b', 't_c', 't_d', 't_secret'];
const MOST_AGENTS = 3;

const digest = (value) => createHash('sha1').update(JSON.stringify(value)).digest('hex').slice(0, 8);

function dice(seed) {
  let throws = 0;
  const below = (limit) => parseInt(digest([seed, throws++]), 16) % limit;
  return { below, pick: (items) => items[below(items.length)], take: (items) => items.splice(below(items.length), 1)[0] };
}

export async function walk(lab, seed, steps) {
  const { ctx } = lab;
  const { below, pick, take } = dice(seed);
  const presets = [lab.preset(), lab.preset()];
  const deny = ctx.tools.schemas().slice(2).map(({ name }) => name); // Most of the host's own, which only cost time.
  for (const preset of presets) preset.ctx.tools.restrict({ deny });
  const [agents, definitions, undos, plugins, servers, stalled, unread] = Array.from({ length: 7 }, () => []);
  const trace = [];
  let serial = 0;

  const anyAgent = () => pick(agents).agent;
  const anyContext = () => pick([ctx, ...presets.map((preset) => preset.ctx), ...agents.map(({ agent }) => agent.ctx)]);
  const everyList = () => [undefined, ...agents.map(({ agent }) => agent)].map((scope) => names([...ctx.tools.view(scope).visible.values()]));

  let heard;
  let deaf = false;
  lab.hideSecrets(() => (deaf ? [] : agents.map(({ agent }) => agent)));
  ctx.on('tools/change', () => void (heard = deaf ? heard : everyList()));

  function anyTool(name = pick(NAMES)) {
    const live = { text: `text ${serial++}` };
    const leaf = { type: 'string' };
    const members = pick([
      { description: live.text },
      { get description() { return live.text; } },
      { deferLoading: true },
      { parameters: { type: 'object', properties: { path: leaf, again: leaf }, required: [] } },
    ]);
    const definition = tool(name, members);
    definitions.push({ definition, live });
    return definition;
  }

  function setUp(agentCtx, agent) {
    const entry = { agent, binding: lab.scopes.bindScopeParent(agent, pick(presets).key) };
    if (agents.length % 2) undos.push(agentCtx.tools.presentAs('ptc'));
    agents.push(entry);
    for (const name of NAMES.slice(below(3))) {
      undos.push(agentCtx.tools.register(anyTool(name)));
      if (!below(4)) trace.push(['in setup', digest(ctx.tools.schemas(agent))]);
    }
    registerMany(agentCtx, 2, 't_own');
    return entry;
  }

  const edits = [
    ({ parameters }) => (parameters.properties.path.description = `path ${serial++}`),
    ({ parameters }) => (parameters.properties[`p${serial++}`] = { type: 'number' }),
    ({ parameters }) => parameters.required.push('path'),
    ({ parameters }) => {
      const { type } = parameters;
      delete parameters.type;
      parameters.type = type;
    },
    ({ parameters }, live) => Object.defineProperty(parameters, 'title', { get: () => live.text, enumerable: true, configurable: true }),
    (definition) => (definition.parameters = tool('').parameters),
    (definition, live) => Reflect.set(definition, 'description', (live.text = `text ${serial++}`)),
    ({ output }) => (output.schema.type = output.schema.type === 'string' ? 'number' : 'string'),
  ];

  const actions = {
    register: () => undos.push(anyContext().tools.register(anyTool())),
    replace() {
      const [owner, name] = [anyContext(), `t_swap${serial++}`];
      const remove = owner.tools.register(anyTool(name));
      deaf = true; // No listener looks between the two, so the registry seems to keep its size.
      remove();
      undos.push(owner.tools.register(anyTool(name)));
      deaf = false;
    },
    refuse() {
      const stop = ctx.once('tools/change', () => assert.fail('refused'), { prepend: true });
      try {
        anyContext().tools.register(anyTool(`t_refused${serial++}`));
      } finally {
        stop();
      }
    },
    restrict: () => undos.push(anyAgent().ctx.tools.restrict({ [pick(['allow', 'deny', 'deny'])]: [pick(NAMES)] })),
    present: () => undos.push(pick([anyAgent(), ...presets]).ctx.tools.presentAs(pick(['ptc', 'native']))),
    undo: () => take(undos)?.(),
    rebind: () => pick(agents).binding.rebind(pick(presets).key),
    async edit() {
      const agent = anyAgent();
      for (const edit of [pick(edits), pick(edits)]) {
        trace.push(['before an edit', await observe(agent)]);
        for (const { definition, live } of definitions) edit(definition, live);
      }
      trace.push(['after an edit', await observe(agent)]);
      for (const { definition } of definitions) delete definition.parameters.title; // A getter keeps the caches idle.
    },
    async execute() {
      for (const name of NAMES) {
        const { value, error } = await ctx.tools.execute({ callId: 'c', name, arguments: { path: 'p' }, agent: anyAgent(), signal });
        trace.push(['result', value ?? error.info?.code]);
      }
    },
    lookUpInVain() {
      try {
        trace.push(ctx.nonesuch);
      } catch ({ stack }) {
        trace.push([...stack.split('\n', 2), Error.stackTraceLimit]);
      }
    },
    async scribble() {
      const agent = anyAgent();
      ctx.tools.view(agent).visible.clear();
      for (const list of [ctx.tools.schemas(agent), (await lab.assemble(agent)).tools, (await lab.probe(agent)).tools]) {
        for (const schema of list.splice(0)) (schema.parameters.properties ?? schema.parameters).scribble = {};
      }
    },
    section: () => undos.push(anyAgent().ctx.systemPrompt.section({ name: 'x', order: 1, complete: !below(3), text: () => 'x' })),
    listen: () => undos.push(ctx.on('system-prompt/assemble', (assembly, _context, next) => (assembly.tools.shift(), next()))),
    async mount() {
      if (agents.length >= MOST_AGENTS) return actions.dispose();
      let entry;
      const handle = await lab.mount((...args) => void (entry = setUp(...args)));
      entry.handle = handle;
    },
    async mountSlowly() {
      if (stalled.length) {
        const { entry, finish } = stalled.pop();
        entry.handle = await finish();
        return;
      }
      let entry;
      stalled.push({ ...(await lab.stall((...args) => void (entry = setUp(...args)))), entry });
      trace.push(['in setup', digest(ctx.tools.schemas(entry.agent))]);
    },
    async failToMount() {
      await lab.mount((agentCtx) => {
        registerMany(agentCtx, 3);
        throw new Error('the setup failed');
      });
    },
    async dispose() {
      const entry = pick(agents.slice(1));
      if (!entry?.handle) return;
      await entry.handle.dispose();
      agents.splice(agents.indexOf(entry), 1);
    },
    async load() {
      const [prefix, slowly] = [`t_${pick(['plugin', 'secret'])}${serial++}_`, below(2)];
      const fiber = lab.plugin((own) => {
        registerMany(own, 3, prefix);
        if (!slowly) return;
        own.effect(function* () {
          yield* registerMany(own, 2, `${prefix}late`);
          yield () => tick();
        });
      });
      plugins.push(fiber);
      await fiber;
    },
    unload: () => (below(3) ? take(plugins)?.dispose() : pick(plugins)?.restart()),
    async connect() {
      if (servers.length) await servers.pop().dispose();
      else servers.push(await lab.connect('lab', ['one', 'secret', 'three', 'four'].slice(below(3))));
    },
  };

  async function observe(agent) {
    const { sections, tools } = await lab.assemble(agent);
    const probed = await lab.probe(agent);
    return {
      earlierSchemas: digest(unread.splice(0, 1, ctx.tools.schemas(agent))),
      schemas: digest(ctx.tools.schemas(agent)),
      found: NAMES.map((name) => definitions.findIndex(({ definition }) => definition === ctx.tools.get(name, agent))),
      tools: digest(tools),
      sharing: tools.filter(({ parameters: { properties } }) => properties?.again && properties.path === properties.again).length,
      sections: digest(sections),
      probe: digest([probed.sections, probed.tools]),
    };
  }

  await actions.mount();
  await actions.mount();
  const deck = [];
  for (let step = 0; step < steps; step++) {
    if (!deck.length) deck.push(...Object.keys(actions), 'register', 'register', 'undo', 'edit');
    const action = take(deck);
    heard = undefined;
    trace.push([action, await outcome(actions[action])]);
    if (action !== 'mountSlowly') trace.push(['last heard', heard]); // Its end may bring an event that stock has not.
    trace.push(['observed', await observe(anyAgent())]);
    if (action === 'rebind') ctx.emit('tools/change'); // Late, as the host's presets do.
  }
  await stalled.pop()?.finish();
  return trace;
}
