/** What the host is taken through: boot, an agent's mount, one turn and the agent's disposal. */
import { writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

import { booted, mountAgent, playTurn, send, textTool } from '../../scripted/driven.mjs';
import { SCRIPTED, scripts } from './model.mjs';

const TOOLS = 10;
const CALLS = 6;

const tools = Array.from({ length: TOOLS }, (_, index) =>
  textTool(`lookup_${index}`, 'Looks up a record.', ({ query }) => `Record ${index} has ${query}.`, { query: { type: 'string' } }),
);

/**
 * Every call differs from the others, so that no loop guard steps in. None runs a shell or needs approval.
 * @param {number} index
 * @param {string[]} offered
 */
function callAt(index, offered) {
  const [name, query] = [`lookup_${index}`, `topic ${index}`];
  if (offered.includes('run_code') && !offered.includes(name)) {
    const code = `return await tools.${name}(${JSON.stringify({ query })})`;
    return { name: 'run_code', arguments: { code, description: 'Look up a record' } };
  }
  if (index % 2 === 0 || !offered.includes('read')) return { name, arguments: { query } };
  writeFileSync(`notes-${index}.txt`, `Notes on ${query}.\n`);
  return { name: 'read', arguments: { file_path: `notes-${index}.txt` } };
}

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
    let made = 0;
    scripts.set(agent.session.id, (offered) => (made < CALLS ? callAt(made++, offered) : undefined));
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
