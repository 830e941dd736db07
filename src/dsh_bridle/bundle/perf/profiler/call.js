/** One call of one listener, from its start until it settles. */
import { isPromise } from 'node:util/types';

/** @import { Meter } from './meter.js' */
/** @import { Site } from './sites.js' */

/**
 * `busy`: its code holds the thread. `wait`: the host is idle until it settles. `next`: the rest of the chain runs.
 * @typedef {'busy' | 'wait' | 'next'} Activity
 */

// Stands still while any code runs, so one listener's work never counts as another's wait.
export const idleClock = () => performance.nodeTiming.idleTime;

export class Call {
  /** Busy and waiting time so far. */
  ownMs = 0;
  /** How long the watchdog has seen it unsettled through its own fault. */
  overdueMs = 0;
  #meter;
  #unsettled = 0;
  /** Pending `next()` results and listeners of nested events: while there are any, a delay is not this call's. */
  #excuses = 0;
  /** @type {number | undefined} */
  #waitingSince;

  /**
   * @param {Meter} meter
   * @param {Site} site
   * @param {boolean} awaited Whether the code that fired the event waits for its listeners.
   */
  constructor(meter, site, awaited) {
    this.#meter = meter;
    this.site = site;
    this.awaited = awaited;
  }

  /**
   * @param {Activity} activity
   * @param {number} ms
   */
  spend(activity, ms) {
    if (activity !== 'next') this.ownMs += ms;
    this.#meter.observer.spent(this, activity, ms);
  }

  /**
   * Run the listener's code: the call itself, or one pull on the stream that it returned.
   * @param {() => any} work
   */
  run(work) {
    const { thread } = this.#meter;
    const caller = this.awaited ? thread.current : undefined;
    const result = thread.runAs(this, work);
    if (!isPromise(result)) return result;
    this.overdueMs = 0;
    this.#change(1, 0);
    if (caller) caller.#change(0, 1);
    const settle = () => {
      this.#change(-1, 0);
      if (caller) caller.#change(0, -1);
    };
    // A rejection that nobody awaits must stay unhandled, as it is without the profiler.
    if (!this.awaited) return thread.runAs(undefined, () => result.finally(settle));
    this.#whenSettled(result, settle);
    return result;
  }

  /**
   * Run the rest of the chain, on the account of the code that fired the event.
   * @param {Call | undefined} origin
   * @param {() => any} work
   */
  delegate(origin, work) {
    const start = performance.now();
    const account = () => this.spend('next', performance.now() - start);
    const result = this.#meter.thread.runAs(origin, work);
    if (!isPromise(result)) {
      account();
      return result;
    }
    this.#change(0, 1);
    this.#whenSettled(result, () => {
      account();
      this.#change(0, -1);
    });
    return result;
  }

  /**
   * Watches from the side, so that the caller gets the very same promise, and no later.
   * @param {Promise<unknown>} promise
   * @param {() => void} callback
   */
  #whenSettled(promise, callback) {
    this.#meter.thread.runAs(undefined, () => promise.then(callback, callback));
  }

  /**
   * @param {number} unsettled
   * @param {number} excuses
   */
  #change(unsettled, excuses) {
    this.#unsettled += unsettled;
    this.#excuses += excuses;
    if (this.#waitingSince !== undefined && this.awaited) this.spend('wait', idleClock() - this.#waitingSince);
    const waiting = this.#unsettled > 0 && this.#excuses === 0;
    this.#waitingSince = waiting ? idleClock() : undefined;
    if (waiting) this.#meter.waiting.add(this);
    else this.#meter.waiting.delete(this);
  }
}
