// What the accelerator leaves in the host, and what it keeps alive.
import { Session } from 'node:inspector/promises';
import { setImmediate as tick } from 'node:timers/promises';
import { getCallSites } from 'node:util';

import { original, registerMany, tool } from './lab.mjs';

/** Everything that a plugin could have wrapped or listened to. */
async function traces({ ctx }) {
  const [tools, prompt, agents] = [ctx.tools, ctx.systemPrompt, ctx.agents].map(original);
  const { Client } = await ctx.loader.import('@modelcontextprotocol/client');
  const targets = { tools, layers: tools.layers, prompt, agents, client: Client.prototype, globalThis };
  Object.assign(targets, { fiber: Object.getPrototypeOf(ctx.root.fiber), handler: Object.getPrototypeOf(ctx.reflect).constructor.handler });
  const found = new Map();
  for (const [label, target] of Object.entries(targets)) {
    for (const [key, { value }] of Object.entries(Object.getOwnPropertyDescriptors(target))) {
      if (typeof value === 'function' || key.startsWith('__dsh')) found.set(`${label}.${key}`, value);
    }
  }
  for (const [event, hooks] of Object.entries(ctx.events._hooks)) if (hooks.length) found.set(event, hooks.length);
  return found.set('plugins', ctx.registry.size);
}

const changed = (before, after) => [...new Set([...before.keys(), ...after.keys()])].filter((key) => before.get(key) !== after.get(key));

export async function reload(lab, url, times) {
  await lab.connect('standing', ['one']);
  const before = await traces(lab);
  const fiber = await lab.ctx.plugin(await lab.ctx.loader.import(url));
  const loaded = await traces(lab);
  for (let count = 0; count < times; count++) await fiber.restart();
  const reloaded = await traces(lab);
  const depth = stackDepth(lab);
  await fiber.dispose();
  const counts = (found) => [...found].filter(([, value]) => typeof value === 'number');
  return {
    loaded: changed(before, loaded),
    grown: changed(new Map(counts(loaded)), new Map(counts(reloaded))),
    depth,
    left: changed(before, await traces(lab)),
  };
}

/** The methods of the host's services that have a wrapper of ours. */
export async function wrapped(lab) {
  const isOurs = ([key, value]) => !key.startsWith('fiber.') && String(value).includes('record.handler');
  return [...(await traces(lab))].filter(isOurs).map(([key]) => key); // The profiler wraps fibers too.
}

export const oneTurn = async (lab) => lab.takeTurn((await lab.mount()).agent);

/** How many frames of the accelerator stand between a registration and its listeners. */
function stackDepth({ ctx }) {
  let frames;
  const stop = ctx.on('tools/change', () => void (frames = getCallSites(200)));
  ctx.tools.register(tool('t_a'))();
  stop();
  return frames.filter(({ scriptName }) => scriptName.includes('/perf/wrap.js')).length;
}

export async function survivors(lab) {
  const { agent: bystander } = await lab.mount();
  async function liveAndDie() {
    const { agent, dispose } = await lab.mount((agentCtx, mounting) => {
      agentCtx.tools.presentAs('ptc');
      registerMany(agentCtx, 3);
      agentCtx.tools.register(tool('t_self', { execute: async () => mounting.id }));
    });
    const remove = lab.ctx.tools.register(tool('t_about', { execute: async () => agent.id }));
    for (const scope of [agent, bystander]) {
      lab.ctx.tools.schemas(scope);
      await lab.assemble(scope);
      await lab.probe(scope);
    }
    remove();
    await dispose();
    return new WeakRef(agent);
  }
  const agents = [];
  while (agents.length < 5) agents.push(await liveAndDie());
  await tick();
  const session = new Session();
  session.connect();
  await session.post('HeapProfiler.collectGarbage');
  session.disconnect();
  return agents.filter((agent) => agent.deref()).length;
}

export async function errorsAndTheirFrames(lab) {
  const { ctx } = lab;
  const { tools } = ctx;
  let gone;
  let whileUnloading;
  const fiber = await lab.plugin((own) => {
    gone = own.tools;
    own.effect(() => () => void (whileUnloading = new Error('unloading')));
  });
  await fiber.dispose();
  tools.register(tool('t_a'));
  ctx.on('tools/change', () => void (tools.get('t_b') && null.refused));
  const failures = [() => ctx.nonesuch, () => tools.register(tool('t_a')), () => tools.register(tool('t_b')), () => gone.register(tool('t_c'))];
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 50; // Wrappers add frames.
  const errors = await Promise.all(failures.map((fail) => Promise.try(fail).catch((error) => error)));
  Error.stackTraceLimit = limit;
  return [...errors, whileUnloading].map(({ message, stack }) => [message, stack.includes('upkeep.mjs')]);
}

export async function manySdkTexts(lab, count) {
  const definition = tool('t_a');
  lab.ctx.tools.register(definition);
  const { agent } = await lab.mount((agentCtx) => void agentCtx.tools.presentAs('ptc'));
  for (let index = 0; index < count; index++) {
    definition.description = `text ${index}`;
    await lab.assemble(agent);
  }
}

/** Gives each named method a body that does the same in a way that nobody has seen, until `restoreHost`. */
export function rewriteHost({ ctx }, paths) {
  const [tools, prompt] = [ctx.tools, ctx.systemPrompt].map(original);
  for (const path of paths) {
    const [owner, key] = path.split('.');
    const prototype = Object.getPrototypeOf({ tools, prompt, layers: tools.layers }[owner]);
    const method = prototype[key];
    restorers.push(() => (prototype[key] = method));
    prototype[key] = function (...args) {
      return this.futureCache?.get(args) ?? method.apply(this, args);
    };
  }
}

const restorers = [];

export function restoreHost() {
  for (const restore of restorers.splice(0)) restore();
}
