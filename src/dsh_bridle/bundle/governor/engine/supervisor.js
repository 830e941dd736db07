/** Keeps an engine running, and tells the user once when it cannot. */
import { log } from '../../log.js';
import { EngineProcess } from './process.js';

const FIRST_BACKOFF_MS = 1000;
const LONGEST_BACKOFF_MS = 60_000;
const HEALTHY_AFTER_MS = 60_000;
const CURE =
  'Run `dsh-bridle install` again for this profile and restart the host, or set DSH_BRIDLE_PYTHON to a Python ' +
  'that has the same version of dsh-bridle. `dsh-bridle doctor` checks the result.';

export class Supervisor {
  /** @type {string[] | undefined} What the engine found wrong in the config. */
  configProblems;
  /** @type {EngineProcess | undefined} */
  #process;
  /** @type {NodeJS.Timeout | undefined} */
  #restart;
  #restarts = 0;
  #lossesInARow = 0;
  #startedAt = 0;
  #latestLoss = { cause: '', started: false, frozen: false };
  /** @type {Set<boolean>} */
  #told = new Set();
  #config;
  #recollect;

  /**
   * @param {unknown} config
   * @param {() => Iterable<object>} recollect The events that bring a new engine up to date.
   */
  constructor(config, recollect) {
    this.#config = config;
    this.#recollect = recollect;
  }

  start() {
    this.#startedAt = performance.now();
    this.#process = new EngineProcess(this.#config, {
      onStart: (problems) => this.#onStart(problems),
      onLoss: (loss) => this.#onLoss(loss),
    });
    for (const event of this.#recollect()) this.#process.request(event);
  }

  stop() {
    clearTimeout(this.#restart);
    this.#process?.end();
    this.#process = undefined;
  }

  /**
   * @param {object} event
   * @param {boolean} askAgain Whether an engine that dies first leaves the question to its successor.
   * @returns {Promise<import('../types.js').Verdict | null | undefined>} Undefined if no engine answered.
   */
  async request(event, askAgain) {
    const asked = this.#process;
    const answer = await asked?.request(event);
    const replaced = answer === undefined && asked !== this.#process && !this.#latestLoss.frozen;
    return replaced && askAgain ? this.#process?.request(event) : answer;
  }

  health() {
    const history = this.#restarts ? `; restarts: ${this.#restarts}, last because ${this.#latestLoss.cause}` : '';
    if (this.#process?.started) return `running as process ${this.#process.pid}${history}`;
    return this.#process ? `starting${history}` : `down, because ${this.#latestLoss.cause}. ${CURE}`;
  }

  /** @param {string[]} problems */
  #onStart(problems) {
    if (!this.configProblems) for (const problem of problems) log(`bridle-governor: ${problem}. Using the default.`);
    this.configProblems = problems;
    if (this.#told.delete(false)) log('The engine is running now.');
  }

  /** @param {import('./process.js').Loss} loss */
  #onLoss(loss) {
    if (loss.started && performance.now() - this.#startedAt > HEALTHY_AFTER_MS) {
      this.#lossesInARow = 0;
      this.#told.clear();
    }
    if (!this.#told.has(loss.started)) log(complaint(loss));
    this.#told.add(loss.started);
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

/** @param {import('./process.js').Loss} loss */
function complaint({ cause, started }) {
  if (started) return `The engine is being restarted: ${cause}. If this goes on, run \`dsh-bridle doctor\`.`;
  return `The engine cannot start: ${cause}. The deny list holds, but loop rules and budgets are off. ${CURE}`;
}
