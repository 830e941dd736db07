/** One engine process, and the requests that it has yet to answer. dsh/protocol.py describes the protocol. */
import { log } from '../../log.js';
import { text } from '../texts.js';
import { spawnBridle, VERSION } from './launch.js';

// Time is counted in ticks, so that a blocked event loop or a sleeping laptop is not held against the engine.
const TICK_MS = 250;
const TICKS_TO_ANSWER = 8;
const TICKS_TO_WAIT_FOR_START = 16;
const TICKS_TO_START = 80;
const LATER = 'later';
const LATER_MS = 10_000;
const CLOSING_MS = 2000;
const LONGEST_EVENT = 4 * 1024 * 1024; // As in dsh/serve.py.
const LONGEST_LINE = 64 * 1024 * 1024;
const MOST_LOGGED_LINES = 20;

/** @import { Text } from '../service.js' */
/** @typedef {{cause: Text, started: boolean, frozen: boolean}} Loss */
/** @typedef {{message: object, onAnswer?: (answer: any) => void}} Debt What an engine has to be told. */

export class EngineProcess {
  started = false;
  /** @type {number | undefined} */
  pid;
  /** @type {import('node:child_process').ChildProcessWithoutNullStreams | undefined} */
  #child;
  /** @type {Map<number, (answer: any) => void>} */
  #pending = new Map();
  /** @type {Map<number, (answer: any) => void>} Requests that will be answered out of order. */
  #later = new Map();
  /** @type {Map<number, Debt>} */
  #debts = new Map();
  #number = 1;
  /** @type {NodeJS.Timeout | undefined} */
  #watch;
  #silentTicks = 0;
  #loggedLines = 0;
  #lastWords = '';
  #ended = false;
  #handlers;

  /**
   * @param {object} hello
   * @param {{onStart: () => void, onNews: (news: import('../types.js').News) => void, onLoss: (loss: Loss) => void}} handlers
   */
  constructor(hello, handlers) {
    this.#handlers = handlers;
    try {
      this.#attach(spawnBridle(['serve']));
      this.#write(1, { type: 'Hello', ...hello });
    } catch (error) {
      queueMicrotask(() => this.#lose(text('notSpawned', { error })));
    }
  }

  /** Those that it has not answered. */
  get debts() {
    return [...this.#debts.values()];
  }

  /**
   * @param {object} event
   * @param {Debt} [debt]
   * @returns {Promise<any>} Undefined if the engine gave no answer.
   */
  request(event, debt) {
    const number = ++this.#number;
    try {
      this.#write(number, event);
    } catch (error) {
      return Promise.resolve(this.#log(`an event was skipped: ${error}`));
    }
    if (debt) this.#debts.set(number, debt);
    if (!this.started && this.#silentTicks >= TICKS_TO_WAIT_FOR_START) return Promise.resolve();
    return new Promise((resolve) => this.#pending.set(number, resolve));
  }

  /** Lets it store what it has been told. One that is still sending a notification ends by itself. */
  async close() {
    const child = this.#child;
    if (!child || this.#ended || !(this.started || this.#debts.size)) return this.#end();
    const isFrozen = this.#silentTicks > 1 && this.started;
    this.#letGo();
    child.stdin.end();
    await new Promise((resolve) => {
      const timer = setTimeout(resolve, CLOSING_MS);
      child.once('exit', () => resolve(clearTimeout(timer)));
    });
    if (isFrozen) child.kill('SIGKILL');
    for (const stream of child.stdio) stream?.destroy();
  }

  #end() {
    this.#letGo();
    this.#child?.kill('SIGKILL'); // It may be frozen. Node maps this signal on Windows.
    for (const stream of this.#child?.stdio ?? []) stream?.destroy();
  }

  #letGo() {
    this.#ended = true;
    clearInterval(this.#watch);
    this.#giveUpBefore(Infinity);
    for (const resolve of this.#later.values()) resolve(undefined);
  }

  /** @param {import('node:child_process').ChildProcessWithoutNullStreams} child */
  #attach(child) {
    [this.#child, this.pid] = [child, child.pid];
    child.on('error', (error) => this.#lose(text('notSpawned', { error: error.message })));
    child.on('close', (status, signal) => {
      const lastWords = this.#lastWords && `: ${this.#lastWords}`;
      this.#lose(text(signal ? 'killed' : 'exited', { status, signal, lastWords }));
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
    const line = `${JSON.stringify([number, message])}\n`;
    // The engine would give no answer, and so would seem frozen.
    if (Buffer.byteLength(line) > LONGEST_EVENT) throw new RangeError('it is longer than 4 MiB');
    this.#child?.stdin.write(line);
    if (!this.#ended) this.#watch ??= setInterval(() => this.#tick(), TICK_MS);
  }

  /** @param {string} line */
  #onAnswer(line) {
    if (this.#ended) return;
    const [number, answer, news] = parsed(line);
    if (!this.started && number === 1 && answer?.version) return this.#onHello(answer);
    if (!this.started || !(number === 0 || (number > 1 && number <= this.#number)) || answer === undefined) {
      return this.#log(`stray output: ${line}`);
    }
    const resolve = this.#later.get(number) ?? this.#takeInTurn(number);
    if (answer === LATER) return resolve && this.#awaitLater(number, resolve);
    this.#debts.get(number)?.onAnswer?.(answer);
    this.#debts.delete(number);
    if (news) this.#handlers.onNews(news);
    resolve?.(answer);
  }

  /** @param {number} number */
  #takeInTurn(number) {
    if (number) this.#silentTicks = 0;
    const resolve = this.#pending.get(number);
    this.#giveUpBefore(number); // Answers come in order, so those were lost.
    this.#pending.delete(number);
    return resolve;
  }

  /**
   * @param {number} number
   * @param {(answer: any) => void} resolve
   */
  #awaitLater(number, resolve) {
    const settle = (/** @type {unknown} */ answer) => {
      clearTimeout(timer);
      this.#later.delete(number);
      resolve(answer);
    };
    const timer = setTimeout(settle, LATER_MS);
    this.#later.set(number, settle);
  }

  /** @param {{version: string, problems: import('../service.js').Problem[]}} hello */
  #onHello({ version, problems }) {
    if (version !== VERSION) return this.#lose(text('otherVersion', { version, own: VERSION }));
    [this.started, this.#silentTicks, this.#lastWords] = [true, 0, ''];
    this.#handlers.onStart();
    this.#handlers.onNews({ problems });
  }

  #tick() {
    if (this.started && !this.#pending.size) {
      clearInterval(this.#watch);
      this.#watch = undefined;
    } else if (++this.#silentTicks >= (this.started ? TICKS_TO_ANSWER : TICKS_TO_START)) {
      this.#lose(text('silent', { seconds: (this.#silentTicks * TICK_MS) / 1000 }), true);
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

  /** @param {Text} cause */
  #lose(cause, frozen = false) {
    if (this.#ended) return;
    this.#end();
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
