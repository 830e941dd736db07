/** A conversation's latest verdicts and stops. The host's log lacks their details, so they are stored. */

/** @import { SeenVerdict, StopRecord } from './service.js' */

const RECORD = 'journal';
const MOST_VERDICTS = 100;
const MOST_STOPS = 20;

export class Journal {
  /** @type {SeenVerdict[]} */
  verdicts = [];
  /** @type {StopRecord[]} */
  stops = [];
  /** @type {string | undefined} The goal that a stop paused, until it is resumed. */
  goal;
  #isRead = false;
  #keep;

  /** @param {import('./tally.js').Keep} keep */
  constructor(keep) {
    this.#keep = keep;
  }

  /** The stop from which the person has not gone on. */
  get stop() {
    const latest = this.stops.at(-1);
    return latest && !latest.chosen ? latest : null;
  }

  /** @param {Record<string, string>} records */
  takeUp(records) {
    if (this.#isRead) return;
    const { verdicts = [], stops = [], goal } = parsed(records[RECORD]) ?? {};
    this.#isRead = RECORD in records;
    this.verdicts.unshift(...verdicts);
    this.stops.unshift(...stops);
    this.goal ??= goal;
  }

  /** Call it after each change. */
  save() {
    this.#isRead = true;
    [this.verdicts, this.stops] = [this.verdicts.slice(-MOST_VERDICTS), this.stops.slice(-MOST_STOPS)];
    this.#keep(RECORD, JSON.stringify(this));
  }

  /** @param {NonNullable<StopRecord['chosen']>} choice */
  choose(choice) {
    if (!this.stop) return;
    this.stop.chosen = choice;
    this.save();
  }
}

/**
 * @param {string} body
 * @returns {any} Null if the record is missing or damaged.
 */
export function parsed(body) {
  try {
    return JSON.parse(body);
  } catch {
    return null;
  }
}
