/** Keeps an engine running, and tells the user once when it cannot. */
import { text } from '../texts.js';
import { EngineProcess } from './process.js';

/** @import { EngineHealth, Text } from '../service.js' */
/** @import { Debt, Loss } from './process.js' */

/**
 * @typedef {object} Owner
 * @property {() => object} hello
 * @property {() => Iterable<object>} recollect The events that bring a new engine up to date.
 * @property {(news: import('../types.js').News) => void} onNews
 * @property {(news: Text) => void} say
 */

const FIRST_BACKOFF_MS = 1000;
const LONGEST_BACKOFF_MS = 60_000;
const HEALTHY_AFTER_MS = 60_000;
const MOST_DEBTS = 1000;

export class Supervisor {
  /** @type {EngineProcess | undefined} */
  #process;
  /** @type {NodeJS.Timeout | undefined} */
  #restart;
  #restarts = 0;
  #lossesInARow = 0;
  #startedAt = 0;
  /** @type {Loss | undefined} */
  #latestLoss;
  /** @type {Set<boolean>} */
  #told = new Set();
  /** @type {Debt[]} */
  #debts = [];
  #owner;

  /** @param {Owner} owner */
  constructor(owner) {
    this.#owner = owner;
  }

  start() {
    this.#startedAt = performance.now();
    this.#process = new EngineProcess(this.#owner.hello(), {
      onStart: () => this.#told.delete(false) && this.#owner.say(text('recovered')),
      onNews: this.#owner.onNews,
      onLoss: (loss) => this.#onLoss(loss),
    });
    for (const event of this.#owner.recollect()) this.#process.request(event);
    for (const debt of this.#debts.splice(0)) this.#process.request(debt.message, debt);
  }

  async stop() {
    clearTimeout(this.#restart);
    const closed = this.#process?.close();
    this.#process = undefined;
    await closed;
  }

  /**
   * @param {object} message
   * @param {boolean} [askAgain] Whether an engine that dies first leaves the question to its successor.
   * @returns {Promise<any>} Undefined if no engine answered.
   */
  async request(message, askAgain) {
    const asked = this.#process;
    const answer = await asked?.request(message);
    const replaced = answer === undefined && asked !== this.#process && !this.#latestLoss?.frozen;
    return replaced && askAgain ? this.#process?.request(message) : answer;
  }

  /**
   * As `request`, but each new engine is told until one answers. `onAnswer` gets that answer, however late.
   * @param {object} message
   * @param {Debt['onAnswer']} [onAnswer]
   * @returns {Promise<any>}
   */
  async tell(message, onAnswer) {
    const debt = { message, onAnswer };
    if (this.#process) return this.#process.request(message, debt);
    if (this.#debts.push(debt) > MOST_DEBTS) this.#debts.shift();
    return undefined;
  }

  /** @returns {EngineHealth} */
  health() {
    const history = { restarts: this.#restarts, cause: this.#latestLoss?.cause };
    if (this.#process?.started) return { state: 'running', pid: this.#process.pid, ...history };
    if (this.#process && this.#latestLoss?.started !== false) return { state: 'starting', ...history };
    return { state: 'down', ...history, cure: text('cure') };
  }

  /** @param {Loss} loss */
  #onLoss(loss) {
    if (loss.started && performance.now() - this.#startedAt > HEALTHY_AFTER_MS) {
      this.#lossesInARow = 0;
      this.#told.clear();
    }
    const complaint = text(loss.started ? 'restarting' : 'cannotStart', { cause: loss.cause, cure: text('cure') });
    if (!this.#told.has(loss.started)) this.#owner.say(complaint);
    this.#told.add(loss.started);
    this.#debts = this.#process?.debts.slice(-MOST_DEBTS) ?? [];
    [this.#process, this.#latestLoss] = [undefined, loss];
    const restart = () => {
      this.#restarts++;
      this.start();
    };
    const earlier = this.#lossesInARow++;
    if (loss.started && !earlier) restart();
    else this.#restart = setTimeout(restart, Math.min(FIRST_BACKOFF_MS * 2 ** earlier, LONGEST_BACKOFF_MS)).unref();
  }
}
