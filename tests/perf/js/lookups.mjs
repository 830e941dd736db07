// What a plugin finds when it reaches for a service, in each place and state that Cordis tells apart.
import { names, original, tool } from './lab.mjs';

const SHADOW = Symbol.for('cordis.shadow');

function attempt(action) {
  try {
    return action() ?? 'nothing';
  } catch (error) {
    return error.message;
  }
}

/** The context of a plugin that has loaded under `parent`. */
async function under(parent, inject = [], apply = () => {}) {
  let ctx;
  await parent.plugin({ inject, apply: (own) => void apply((ctx = own)) });
  return ctx;
}

export async function services({ ctx }) {
  const read = (from) => attempt(() => from.labGift);
  const provider = await under(ctx, [], (own) => own.provide('labGift', 'first'));
  const user = await under(ctx, ['labGift']);
  const apart = user.isolate('labGift');
  const seen = {
    provider: read(provider),
    injected: read(user),
    inherited: read(await under(user)),
    notInjected: read(await under(ctx)),
    root: read(ctx.root),
    isolated: read(await under(apart)),
    waiting: read(provider.plugin({ inject: ['labGift', 'labNever'], apply() {} }).ctx),
    hidden: attempt(() => (provider.provide('_labGift', 'hidden'), provider._labGift)),
  };
  await under(apart, [], (own) => own.provide('labGift', 'other'));
  seen.providedApart = read(await under(apart, ['labGift']));
  provider.set('labGift', 'second');
  seen.replaced = read(user);
  const stop = ctx.on('internal/get', (_ctx, name, _error, next) => (name === 'labGift' ? 'intercepted' : next()));
  seen.intercepted = read(user);
  stop();
  await provider.fiber.dispose();
  return { ...seen, withdrawn: read(user) };
}

/** Inside a service's method, `this.ctx` has the services of that service's plugin, and not its caller's. */
export async function insideAMethod({ ctx }) {
  const { Service } = await ctx.loader.import('@deepseek-ai/cordis');
  await ctx.plugin(class extends Service {
    static inject = ['commands'];
    constructor(own) {
      super(own, 'labReader');
    }

    has(name) {
      return attempt(() => Boolean(this.ctx[name]));
    }
  });
  const caller = await under(ctx, ['labReader', 'sessions']);
  return [caller.labReader.has('commands'), caller.labReader.has('sessions')];
}

export async function members({ ctx }) {
  const service = original(ctx.tools);
  const seen = {};
  const note = (label) => (seen[label] = [1, 2].map(() => attempt(() => ctx.tools.labMember())));
  try {
    note('absent');
    service.labMember = () => 'first';
    note('added');
    ctx.tools.labMember = () => 'second';
    note('assigned');
    const withdraw = ctx.accessor('tools.labMember', { get: () => () => 'overruled' });
    note('overruled');
    withdraw();
    note('restored');
    delete service.labMember;
    note('deleted');
    let reads = 0;
    const same = () => reads;
    Object.defineProperty(service, 'labMember', { get: () => (reads++, same), configurable: true });
    note('getter');
    seen.contextAssigned = Reflect.set(ctx.tools, 'ctx', service.ctx);
    return seen;
  } finally {
    delete service.labMember;
  }
}

export async function callers(lab) {
  const [first, second] = [(await lab.mount()).agent, (await lab.mount()).agent];
  const plugin = await under(lab.ctx);
  for (const round of [1, 2]) {
    first.ctx.tools.register(tool(`t_first${round}`));
    second.ctx.tools.register(tool(`t_second${round}`));
    plugin.tools.register(tool(`t_plugin${round}`));
  }
  const lists = () => [first, second].map((agent) => names(lab.ctx.tools.schemas(agent)));
  const before = lists();
  const { tools } = plugin;
  const heir = Object.create(tools, { layers: { value: { effect: (from) => Object.hasOwn(from, SHADOW) } } });
  const heirIsTraced = heir.register(tool('t_heir'));
  await plugin.fiber.dispose();
  return { before, heirIsTraced, after: lists(), disposed: attempt(() => tools.register(tool('t_late'))) };
}

export async function unknownHost({ ctx }, url) {
  const { handler } = Object.getPrototypeOf(ctx.reflect).constructor;
  const { get } = handler;
  const user = await under(ctx, [], (own) => own.provide('labGift', 'provided'));
  handler.get = (root, key, from) => (key === 'labGift' ? 'found elsewhere' : get(root, key, from));
  const accelerator = await ctx.plugin(await ctx.loader.import(url));
  const found = user.labGift;
  await accelerator.dispose();
  handler.get = get;
  return found;
}
