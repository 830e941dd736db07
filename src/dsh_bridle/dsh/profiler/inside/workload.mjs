/** What the host is taken through: boot, an agent's mount, one turn and the agent's disposal. */
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

import { booted, mountAgent, plan, playTurn, send, textTool } from '../../scripted/driven.mjs';
import { played, SCRIPTED } from './providers.mjs';

const TOOLS = 10;

const tools = Array.from({ length: TOOLS }, (_, index) =>
  textTool(`lookup_${index}`, 'Looks up a record.', ({ query }) => `Record ${index} has ${query}.`, { query: { type: 'string' } }),
);

export class Workload {
  /** The milliseconds that each finished stage took. @type {Record<string, number>} */
  stages = {};
  /** @type {string | undefined} */
  failure;
  done = false;
  #ctx;

  /** @param {any} ctx */
  constructor(ctx) {
    this.#ctx = ctx;
  }

  /** @param {() => boolean} settled Whether the listeners that nobody awaits have finished too. */
  async run(settled) {
    await this.#stage('boot', () => booted(this.#ctx), 0);
    try {
      const handle = await this.#stage('mount', () => mountAgent(this.#ctx, SCRIPTED, tools));
      await this.#stage('steps', () => this.#steps(handle.agent));
      await this.#stage('dispose', () => handle.dispose());
    } catch (error) {
      this.failure = String(error);
    }
    this.done = true;
    while (!settled()) await sleep(20);
  }

  /** @param {any} agent */
  async #steps(agent) {
    for (const [name, text] of Object.entries(plan.files)) writeFileSync(name, text);
    played.add(agent.session.id);
    const events = await playTurn(this.#ctx, agent, 'Look up the records.');
    const reason = events.findLast((event) => event.type === 'turn/end')?.data.reason;
    if (reason?.kind !== 'completed') this.failure = reason?.error?.message ?? `it ended as "${reason?.kind}"`;
  }

  /**
   * @template T
   * @param {string} stage
   * @param {() => Promise<T>} work
   */
  async #stage(stage, work, since = performance.now()) {
    send({ stage });
    const result = await work();
    this.stages[stage] = performance.now() - since;
    return result;
  }
}
