// Schemas that are not plain data, and callers that do more than read them.
import { inspect } from 'node:util';

import { tool } from './lab.mjs';

const show = (value) => inspect(value, { depth: 100 });
const attempt = (action) => Promise.try(action).then(show, (error) => `${error.name}: ${error.message}`);
const find = (schemas) => schemas.find(({ name }) => name === 't_a');

const ODD = {
  cycle: (parameters) => (parameters.self = parameters),
  date: (parameters) => (parameters.default = new Date(0)),
  undefined: (parameters) => (parameters.default = undefined),
  nan: (parameters) => (parameters.default = NaN),
  negativeZero: (parameters) => (parameters.minimum = -0),
  function: (parameters) => (parameters.default = Math.abs),
  hole: (parameters) => (parameters.required.length = 3),
  proxy: (parameters) => (parameters.properties = new Proxy({}, {})),
  bare: (parameters) => (parameters.properties = Object.create(null)),
  protoKey: (parameters) => (parameters.properties = JSON.parse('{"__proto__": {"type": "string"}}')),
  deep: (parameters) => (parameters.default = JSON.parse(`${'['.repeat(90)}${']'.repeat(90)}`)),
};

export async function oddParameters(lab) {
  const agents = [await lab.mount(), await lab.mount((agentCtx) => void agentCtx.tools.presentAs('ptc'))];
  const seen = {};
  for (const [name, spoil] of Object.entries(ODD)) {
    const definition = tool('t_a');
    definition.parameters.minimum = 0;
    const remove = lab.ctx.tools.register(definition);
    lab.ctx.tools.schemas();
    spoil(definition.parameters);
    seen[name] = [
      await attempt(() => find(lab.ctx.tools.schemas()).parameters),
      await attempt(async () => find((await lab.assemble(agents[0].agent)).tools)),
      await attempt(async () => (await lab.assemble(agents[1].agent)).sections.find((section) => section.name === 'tools:sdk')),
    ];
    remove();
  }
  return seen;
}

const USES = {
  spread: (schema) => ({ ...schema }),
  clone: (schema) => structuredClone(schema),
  readTwice: (schema) => Object.is(schema.parameters, schema.parameters),
  overwrite: (schema) => Object.assign(schema, { parameters: 1 }),
  delete: (schema) => (delete schema.parameters, schema),
  freezeAndRead: (schema) => Object.freeze(schema).parameters,
  freezeAndWrite: (schema) => (Object.freeze(schema).parameters = 1),
  sealAndWrite: (schema) => ((Object.seal(schema).parameters = 1), schema.parameters),
  inherit: (schema) => [Object.assign(Object.create(schema), { parameters: 1 }).parameters, schema.parameters],
  readAsHeir: (schema) => Object.create(schema).parameters === schema.parameters,
  proxy: (schema) => new Proxy(schema, {}).parameters === schema.parameters,
  readOnlyProxy: (schema) => new Proxy(schema, { defineProperty: () => null.refused }).parameters,
  freezeAndReadTwice: (schema) => Object.freeze(schema).parameters === schema.parameters,
  plain: (schema) => [Object.getPrototypeOf(schema) === Object.prototype, Reflect.ownKeys(schema)],
};

export async function uses({ ctx }) {
  ctx.tools.register(tool('t_a'));
  const seen = {};
  for (const [name, use] of Object.entries(USES)) seen[name] = await attempt(() => use(find(ctx.tools.schemas())));
  return seen;
}

export async function afterRunCode(lab) {
  lab.ctx.tools.register(tool('t_a'));
  const { agent } = await lab.mount((agentCtx) => void agentCtx.tools.presentAs('ptc'));
  await lab.takeTurn(agent);
  return Object.isFrozen(find(lab.ctx.tools.schemas(agent)).parameters);
}
