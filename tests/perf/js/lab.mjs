// What the scenarios work with inside the host. Each runs as a plugin of its own, so it leaves nothing behind.
import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { runInThisContext } from 'node:vm';

import { serveMcp } from './mcp-server.mjs';

const inject = ['tools', 'agents', 'systemPrompt', 'loader'];

export const { signal } = new AbortController();
export const original = (service) => service[Symbol.for('cordis.original')];
export const names = (schemas) => schemas.map(({ name }) => name).filter((name) => /^(t_|mcp__)/.test(name));
export const outcome = (action) => Promise.try(action).then(() => 'done', (error) => error.message);

/** Calls `assemble` from a frame that bears the name of dsh-ops's file. */
const askAsOps = runInThisContext('(prompt, scope) => prompt.assemble({ scope })', {
  filename: '/plugins/dsh-ops/lib/presentation.js',
});

export function tool(name, members = {}) {
  const definition = {
    name,
    description: 'first',
    parameters: { type: 'object', properties: { path: { type: 'string' } }, required: ['path'] },
    output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
    execute: async () => name,
  };
  return Object.defineProperties(definition, Object.getOwnPropertyDescriptors(members));
}

export function registerMany(ctx, count, prefix = 't_') {
  return Array.from({ length: count }, (_, index) => ctx.tools.register(tool(`${prefix}${index}`)));
}

class Lab {
  constructor(ctx, scopes) {
    this.ctx = ctx;
    this.scopes = scopes;
  }

  mount(setup, options) {
    return this.ctx.agents.create({ sessionId: randomUUID(), meta: { cwd: tmpdir() }, ...this.#route, setup, ...options });
  }

  resume(resumeSessionId, setup) {
    return this.ctx.agents.resume({ resumeSessionId, ...this.#route, setup });
  }

  #route = { agentOptions: { provider: 'deepseek-official', model: 'deepseek-flash' } };

  /** A mount that stays in its setup until `finish` is called. */
  async stall(setup, options) {
    const [entered, gate] = [Promise.withResolvers(), Promise.withResolvers()];
    const mounted = this.mount((agentCtx, agent) => {
      setup?.(agentCtx, agent);
      entered.resolve(agent);
      return gate.promise;
    }, options);
    mounted.catch(() => {}); // An unhandled rejection would end the host.
    return { agent: await entered.promise, mounted, finish: () => (gate.resolve(), mounted) };
  }

  /** A scope that agents can inherit from, as they do from a preset. */
  preset() {
    const key = {};
    return { key, ctx: this.scopes.createScope(this.ctx, key).ctx };
  }

  plugin(apply) {
    return this.ctx.plugin({ inject, apply: (ctx) => void apply(ctx) });
  }

  /** Connects the host's own MCP client to a server with these tools. */
  async connect(serverName, toolNames) {
    const server = await serveMcp(toolNames);
    this.ctx.effect(() => server.close);
    const client = await this.ctx.loader.import('@deepseek-ai/dsh-mcp-client');
    const fiber = this.ctx.plugin(client, { transport: 'streamable-http', serverName, url: server.url, failOnStartupError: true });
    await fiber;
    return { offer: server.offer, dispose: () => fiber.dispose() };
  }

  assemble(agent) {
    return this.ctx.systemPrompt.assemble({ agent, scope: agent, signal });
  }

  probe(agent) {
    return askAsOps(this.ctx.systemPrompt, agent);
  }

  async takeTurn(agent) {
    agent.followup({ id: randomUUID(), role: 'user', content: [{ type: 'text', text: 'go' }], source: { kind: 'user' } });
    await agent.whenIdle();
  }

  /** The number of `tools/change` events during `action`. */
  async eventsDuring(action) {
    let events = 0;
    const stop = this.ctx.on('tools/change', () => void events++);
    await action();
    stop();
    return events;
  }

  /** A governance plugin: at each change, it hides every inherited tool with "secret" in its name from `agents()`. */
  hideSecrets(agents) {
    const masks = new WeakMap();
    let busy = false;
    this.ctx.on('tools/change', () => {
      if (busy) return;
      busy = true;
      for (const agent of agents()) {
        const deny = [...this.ctx.tools.view(agent).restrictableNames].filter((name) => name.includes('secret'));
        const old = masks.get(agent);
        if (String(old?.deny ?? '') === String(deny) || agent.ctx.fiber.uid === null) continue;
        masks.set(agent, { deny, lift: deny.length ? agent.ctx.tools.restrict({ deny }) : undefined });
        old?.lift?.();
      }
      busy = false;
    });
  }
}

export async function play(root, file, scenario, args) {
  const scenarios = await import(`./${file}.mjs`);
  let ctx;
  const fiber = root.plugin({ inject, apply: (own) => void (ctx = own) });
  await fiber;
  try {
    return await scenarios[scenario](new Lab(ctx, await root.loader.import('@deepseek-ai/dsh-scope')), ...args);
  } finally {
    await fiber.dispose();
  }
}
