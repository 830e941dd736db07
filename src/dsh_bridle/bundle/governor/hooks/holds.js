/** Holds a paced poll back, and lets it go as soon as there is something new for its agent. */
import { boundedName } from '../bounds.js';
import { isRunning, jobNamedIn, onJobEnd } from './jobs.js';

/** @import { Tally } from '../tally.js' */
/** @import { Context, Execution, HostAgent, Message } from '../types.js' */
/** @typedef {{tally: Tally, job: string | undefined, release: () => void}} Hold */

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class Holds {
  /** @type {Set<Hold>} */
  #holds = new Set();
  /** @type {WeakSet<Tally['position']>} The steps during which a person wrote. Their other polls are not held either. */
  #personWrote = new WeakSet();
  /** @type {WeakSet<Tally>} An end that came between two polls spares the next one its hold. */
  #workEnded = new WeakSet();
  #ctx;
  #governor;

  /**
   * @param {Context} ctx
   * @param {import('../governor.js').Governor} governor
   */
  constructor(ctx, governor) {
    this.#ctx = ctx;
    this.#governor = governor;
    onJobEnd(ctx, (owner, id, awaited) => {
      this.#release((hold) => hold.job === id);
      if (owner && !awaited) this.#onWorkEnded(governor.find(owner));
    });
    ctx.on('agent/inbox/inserted', (/** @type {any} */ { agent, message }) => void this.#onMessage(agent, message));
    ctx.on('session/event', (/** @type {unknown} */ _session, /** @type {{type: string}} */ { type }) => {
      if (type === 'command/done') this.#release((hold) => governor.isPaused(hold.tally));
    });
    ctx.effect(() => () => this.#release(() => true));
  }

  /**
   * @param {Execution} exec
   * @param {number} ms
   */
  async hold(exec, ms) {
    const tally = exec.agent && this.#governor.find(exec.agent.id);
    if (!tally || exec.signal.aborted) return;
    // A program may poll for ever within one step, so it is spared only once.
    if (exec.parent ? this.#personWrote.delete(tally.position) : this.#personWrote.has(tally.position)) return;
    const job = jobNamedIn(this.#ctx, exec);
    if (job ? !isRunning(job) : this.#workEnded.delete(tally)) return;
    let release = () => {};
    const released = new Promise((resolve) => (release = () => resolve(null)));
    const [hold, timer] = [{ tally, job: job?.id, release }, setTimeout(release, Math.min(ms, LONGEST_TIMER_MS))];
    exec.signal.addEventListener('abort', release);
    this.#holds.add(hold);
    tally.hold = { tool: boundedName(exec.name), callId: boundedName(exec.callId), until: Date.now() + Math.round(ms) };
    await released;
    clearTimeout(timer);
    exec.signal.removeEventListener('abort', release);
    this.#holds.delete(hold);
    tally.hold = null;
  }

  /**
   * @param {HostAgent & {status: string}} agent
   * @param {Message} message
   */
  async #onMessage(agent, message) {
    const tally = this.#governor.find(agent.id);
    if (!tally || agent.status !== 'running') return;
    if (message.source.kind === 'subagent-settled') return this.#onWorkEnded(tally);
    if (!(await this.#governor.who(tally, [message]))?.person) return;
    this.#personWrote.add(tally.position);
    this.#release((hold) => hold.tally === tally);
  }

  /**
   * A poll that names none of the host's jobs, such as a list of them, may be about any work of its agent.
   * @param {Tally | undefined} tally
   */
  #onWorkEnded(tally) {
    if (tally && !this.#release((hold) => hold.tally === tally && !hold.job)) this.#workEnded.add(tally);
  }

  /**
   * @param {(hold: Hold) => boolean} isChosen
   * @returns {boolean} Whether there was one.
   */
  #release(isChosen) {
    const chosen = [...this.#holds].filter(isChosen);
    for (const { release } of chosen) release();
    return chosen.length > 0;
  }
}
