// One scenario for each way in which dsh-perf-patch can be told from the stock host.
import { names, outcome, registerMany, tool } from './lab.mjs';

const PTC_ONLY = 'tools:ptc-only';

const find = (schemas, name = 't_a') => schemas.find((schema) => schema.name === name);
const saysPtc = ({ sections }) => sections.some(({ name, text }) => name === PTC_ONLY && text.trim() !== '');
const inPtc = (agentCtx) => void agentCtx.tools.presentAs('ptc');

export async function secretDuringSlowMount(lab) {
  const { agent } = await lab.mount();
  lab.hideSecrets(() => [agent]);
  const slow = await lab.stall((agentCtx) => registerMany(agentCtx, 3));
  lab.ctx.tools.register(tool('t_open'));
  lab.ctx.tools.register(tool('t_secret'));
  await lab.takeTurn(agent);
  await slow.finish();
}

export async function secretAtFirstStep(lab) {
  const governed = [];
  lab.ctx.tools.register(tool('t_secret'));
  lab.hideSecrets(() => governed);
  const slow = await lab.stall();
  const { agent } = await lab.mount((agentCtx, mounting) => {
    agentCtx.tools.register(tool('t_open'));
    governed.push(mounting);
    agentCtx.tools.register(tool('t_passing'))();
  });
  await lab.takeTurn(agent);
  await slow.finish();
}

export async function schemasInMidMount(lab) {
  const seen = [];
  await lab.mount((agentCtx, agent) => {
    for (const name of ['t_a', 't_b', 't_c']) {
      agentCtx.tools.register(tool(name));
      seen.push(names(agentCtx.tools.schemas(agent)).length);
    }
  });
  return seen;
}

export function schemasInEarlierListener({ ctx }) {
  let seen;
  ctx.tools.schemas();
  ctx.on('tools/change', () => void (seen = names(ctx.tools.schemas())), { prepend: true });
  ctx.tools.register(tool('t_a'));
  return seen;
}

export async function schemasAfterRebind(lab) {
  const [first, second] = [lab.preset(), lab.preset()];
  first.ctx.tools.register(tool('t_first'));
  second.ctx.tools.register(tool('t_second'));
  const { agent } = await lab.mount();
  const binding = lab.scopes.bindScopeParent(agent, first.key);
  const before = names(lab.ctx.tools.schemas(agent));
  binding.rebind(second.key);
  return [before, names(lab.ctx.tools.schemas(agent))];
}

export function descriptionGetter({ ctx }) {
  let reads = 0;
  ctx.tools.register(tool('t_a', { get description() { return `read ${++reads}`; } }));
  reads = 0;
  return [find(ctx.tools.schemas()).description, find(ctx.tools.schemas()).description];
}

export function parametersEditedInPlace({ ctx }) {
  const definition = tool('t_a');
  ctx.tools.register(definition);
  const before = find(ctx.tools.schemas());
  definition.parameters.properties.path.type = 'number';
  return [before, find(ctx.tools.schemas())].map(({ parameters }) => parameters.properties.path.type);
}

export function deferLoading({ ctx }) {
  ctx.tools.register(tool('t_a', { deferLoading: true }));
  return Object.keys(find(ctx.tools.schemas()));
}

export async function editOfSchema(lab) {
  lab.ctx.tools.register(tool('t_a'));
  const { agent } = await lab.mount(inPtc);
  const mine = find(lab.ctx.tools.schemas(agent));
  mine.description = 'scribble';
  mine.parameters.properties.scribble = { type: 'string' };
  const places = [mine, lab.ctx.tools.schemas(agent), await lab.assemble(agent)];
  return places.map((place) => JSON.stringify(place).includes('scribble'));
}

export function editOfList({ ctx }) {
  ctx.tools.register(tool('t_a'));
  ctx.tools.schemas().length = 0;
  return names(ctx.tools.schemas());
}

export async function ownChangesUnderFlag(lab) {
  const slow = await lab.stall();
  let busy = false;
  let foreign = 0;
  const stop = lab.ctx.on('tools/change', () => void (busy || foreign++));
  busy = true;
  registerMany(lab.ctx, 3, 't_global');
  registerMany(slow.agent.ctx, 3);
  busy = false;
  await slow.finish();
  stop();
  return foreign;
}

export async function throwingListener(lab) {
  let verdict;
  const stop = lab.ctx.on('tools/change', () => {
    throw new Error('refused');
  });
  await outcome(() => lab.mount(async (agentCtx, agent) => {
    verdict = [await outcome(() => agentCtx.tools.register(tool('t_a'))), await outcome(() => agentCtx.tools.register(tool('t_b')))];
    verdict.push(names(agentCtx.tools.schemas(agent)));
    stop();
  }));
  return verdict;
}

export async function probeWithCompleteSection(lab) {
  const { agent } = await lab.mount(inPtc);
  agent.ctx.systemPrompt.section({ name: 'whole', order: 0, complete: true, text: () => 'All of it.' });
  return (await lab.probe(agent)).sections;
}

export async function probeWithSectionAdded(lab) {
  const { agent } = await lab.mount();
  lab.ctx.on('system-prompt/assemble', (assembly, _context, next) => {
    assembly.sections.push({ name: PTC_ONLY, text: 'Use run_code.' });
    return next();
  });
  return saysPtc(await lab.probe(agent));
}

export async function probeWithSectionRemoved(lab) {
  const { agent } = await lab.mount(inPtc);
  lab.ctx.on('system-prompt/assemble', async (_assembly, _context, next) => {
    const assembly = await next();
    return { ...assembly, sections: assembly.sections.filter(({ name }) => name !== PTC_ONLY) };
  });
  return saysPtc(await lab.probe(agent));
}

export async function probeReadingTools(lab) {
  const { agent } = await lab.mount(inPtc);
  return (await lab.probe(agent)).tools.map(({ name }) => name);
}
