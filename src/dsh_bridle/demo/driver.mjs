/** The demo's side in the host: plays two tasks in a small pretend project, then times a mount with many tools. */
import { createHash } from 'node:crypto';

import { booted, finish, mountAgent, plan, playTurn, send, textTool } from '../dsh/scripted/driven.mjs';

const MODEL = { provider: 'deepseek-official', model: 'deepseek-v4-flash' };
const MOUNTS = 3;

export const name = 'bridle-demo';
export const inject = ['agents', 'tools'];

/** A project whose tests fail until each of its modules is fixed. */
function projectTools() {
  const broken = new Set(plan.modules);
  const report = () => [...broken].map((module) => `FAILED test_${module}.py`).join('\n') || 'All tests passed.';
  /** @param {{ module: string }} args */
  const fix = ({ module }) => (broken.delete(module) ? `Patched ${module}.py.` : `${module}.py is unchanged.`);
  return [
    textTool('run_tests', "Runs the project's tests.", report),
    textTool('edit_module', 'Fixes one module.', fix, { module: { type: 'string' } }),
  ];
}

/**
 * @param {any} ctx
 * @param {string} prompt
 */
async function playTask(ctx, prompt) {
  const { agent, dispose } = await mountAgent(ctx, MODEL, projectTools());
  const events = await playTurn(ctx, agent, prompt);
  await dispose();
  return events;
}

/** @param {number} index */
function catalogueTool(index) {
  const fields = ['account', 'region', 'status', 'owner', 'since', 'until', 'cursor', 'format'];
  const properties = fields.map((field) => [field, { type: 'string', description: `Keeps records with this ${field}.` }]);
  return textTool(`catalogue_${index}`, `Searches catalogue ${index}.`, () => 'No records.', Object.fromEntries(properties));
}

/** @param {any} ctx */
async function timeMounts(ctx) {
  const tools = Array.from({ length: plan.tools }, (_, index) => catalogueTool(index));
  const mount = () => mountAgent(ctx, MODEL, tools);
  await mount(); // Another conversation is open, and the code is warm.

  // As a tool-policy plugin does: at each change, look at what every agent is offered.
  let changes = 0;
  ctx.on('tools/change', () => {
    changes++;
    for (const agent of ctx.agents.list()) ctx.tools.schemas(agent);
  });

  const samples = [];
  for (let count = 0; count < MOUNTS; count++) {
    const [start, before] = [performance.now(), changes];
    const { agent } = await mount();
    const [ms, events] = [performance.now() - start, changes - before];
    const offered = createHash('sha256').update(JSON.stringify(ctx.tools.schemas(agent))).digest('hex');
    samples.push({ ms, events, offered });
  }
  return samples;
}

/** @param {any} ctx */
async function play(ctx) {
  await booted(ctx);
  send({ stage: 'a loop' });
  const loop = await playTask(ctx, plan.loopPrompt);
  send({ stage: 'a healthy task' });
  const healthy = await playTask(ctx, plan.healthyPrompt);
  send({ stage: `mounting ${plan.tools} tools` });
  return { loop, healthy, mounts: await timeMounts(ctx) };
}

/** @param {any} ctx */
export function apply(ctx) {
  finish(ctx, play(ctx));
}
