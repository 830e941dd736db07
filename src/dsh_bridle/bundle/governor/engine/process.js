/** One engine process, and the requests that it has yet to answer. serve.py describes the protocol. */
import { log } from '../../log.js';
import { spawnBridle, VERSION } from './launch.js';

// Time is counted in ticks, so that a blocked event loop or a sleeping laptop is not held against the engine.
const TICK_MS = 250;
const TICKS_TO_ANSWER = 8;
const TICKS_TO_WAIT_FOR_START = 16;
const TICKS_TO_START = 80;
const LONGEST_LINE = 1024 * 1024;
const MOST_LOGGED_LINES = 20;

/** @typedef {{cause: string, started: boolean, frozen: boolean}} Loss */

export class EngineProcess {
  started = false;
  /** @type {number | undefined} */
  pid;
  /** @type {import('node:child_process').ChildProcessWithoutNullStreams | undefined} */
  #child;
  /** @type {Map<number, (answer: any) => void>} */
  #pending = new Map();
  #number = 1;
  /** @type {NodeJS.Timeout | undefined} */
  #watch;
  #silentTicks = 0;
  #loggedLines = 0;
  #lastWords = '';
  #ended = false;
  #handlers;

  /**
   * @param {unknown} config
   * @param {{onStart: (problems: string[]) => void, onLoss: (loss: Loss) => void}} handlers
   */
  constructor(config, handlers) {
    this.#handlers = handlers;
    try {
      this.#attach(spawnBridle(['serve']));
      this.#write(1, { type: 'Hello', config });
    } catch (error) {
      queueMicrotask(() => this.#lose(String(error)));
    }
  }

  /**
   * @param {object} event
   * @returns {Promise<any>} Undefined if the engine gave no answer.
   */
  request(event) {
    const number = ++this.#number;
    this.#write(number, event);
    if (!this.started && this.#silentTicks >= TICKS_TO_WAIT_FOR_START) return Promise.resolve();
    return new Promise((resolve) => this.#pending.set(number, resolve));
  }

  end() {
    this.#ended = true;
    clearInterval(this.#watch);
    this.#child?.kill('SIGKILL'); // It keeps nothing, and may be frozen. Node maps this signal on Windows.
    for (const stream of this.#child?.stdio ?? []) stream?.destroy();
    this.#giveUpBefore(Infinity);
  }

  /** @param {import('node:child_process').ChildProcessWithoutNullStreams} child */
  #attach(child) {
    [this.#child, this.pid] = [child, child.pid];
    child.on('error', (error) => this.#lose(error.message));
    child.on('close', (status, signal) => {
      const ending = `it ended with ${signal ?? `status ${status}`}`;
      this.#lose(this.#lastWords ? `${ending}: ${this.#lastWords}` : ending);
    });
    child.stdin.on('error', () => {}); // `close` follows.
    onLines(child.stdout, (line) => this.#onAnswer(line));
    onLines(child.stderr, (line) => (this.started ? this.#log(line) : (this.#lastWords = line.slice(0, 300))));
    for (const handle of [child, ...child.stdio]) /** @type {any} */ (handle).unref();
  }

  /**
   * @param {number} number
   * @param {object} message
   */
  #write(number, message) {
    this.#child?.stdin.write(`${JSON.stringify([number, message])}\n`);
    if (!this.#ended) this.#watch ??= setInterval(() => this.#tick(), TICK_MS);
  }

  /** @param {string} line */
  #onAnswer(line) {
    if (this.#ended) return;
    const [number, answer] = parsed(line);
    if (!this.started && number === 1 && answer?.version) return this.#onHello(answer);
    if (!this.started || !(number > 1 && number <= this.#number) || !isVerdict(answer)) {
      return this.#log(`stray output: ${line}`);
    }
    this.#silentTicks = 0;
    this.#giveUpBefore(number); // Answers come in order, so those were lost.
    this.#pending.get(number)?.(answer);
    this.#pending.delete(number);
  }

  /** @param {{version: string, problems: string[]}} hello */
  #onHello({ version, problems }) {
    if (version !== VERSION) return this.#lose(`its version is ${version}, and the bundle's is ${VERSION}`);
    [this.started, this.#silentTicks, this.#lastWords] = [true, 0, ''];
    this.#handlers.onStart(problems);
  }

  #tick() {
    if (this.started && !this.#pending.size) {
      clearInterval(this.#watch);
      this.#watch = undefined;
    } else if (++this.#silentTicks >= (this.started ? TICKS_TO_ANSWER : TICKS_TO_START)) {
      this.#lose(`it gave no answer for ${(this.#silentTicks * TICK_MS) / 1000} seconds`, true);
    } else if (this.#silentTicks >= TICKS_TO_WAIT_FOR_START) {
      this.#giveUpBefore(Infinity);
    }
  }

  /** @param {number} limit */
  #giveUpBefore(limit) {
    for (const [number, resolve] of this.#pending) {
      if (number >= limit) break;
      this.#pending.delete(number);
      resolve(undefined);
    }
  }

  /** @param {string} cause */
  #lose(cause, frozen = false) {
    if (this.#ended) return;
    this.end();
    this.#handlers.onLoss({ cause, started: this.started, frozen });
  }

  /** @param {string} line */
  #log(line) {
    if (++this.#loggedLines <= MOST_LOGGED_LINES) log(`engine: ${line.slice(0, 600)}`);
    if (this.#loggedLines === MOST_LOGGED_LINES) log('engine: further output of this process is not shown.');
  }
}

/**
 * @param {string} line
 * @returns {any[]}
 */
function parsed(line) {
  try {
    const value = JSON.parse(line);
    return Array.isArray(value) ? value : [];
  } catch {
    return [];
  }
}

/** @param {any} answer */
function isVerdict(answer) {
  return answer === null || (typeof answer?.action === 'string' && typeof answer.message === 'string');
}

/**
 * Unlike readline, this keeps no more of an endless line than its start.
 * @param {import('node:stream').Readable} stream
 * @param {(line: string) => unknown} listener
 */
function onLines(stream, listener) {
  let rest = '';
  stream.setEncoding('utf8').on('error', () => {});
  stream.on('data', (/** @type {string} */ chunk) => {
    const lines = chunk.split('\n');
    lines[0] = rest.length < LONGEST_LINE ? rest + lines[0] : rest;
    rest = lines.pop() ?? '';
    for (const line of lines) if (line.trim()) listener(line.trim());
  });
}
