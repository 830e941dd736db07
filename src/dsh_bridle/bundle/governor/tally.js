/** What the hooks keep of one agent. */
import { Journal } from './journal.js';
import { Withheld } from './withheld.js';

/** @import { HostAgent, Ruling, Standing, Verdict } from './types.js' */
/** @typedef {{top: HostAgent, journal: Journal, totals: Standing['totals'] | null}} Tree */
/** @typedef {(name: string, body: string | null) => unknown} Keep Stores a record, or with null deletes it. */

export class Tally {
  /** @type {Standing | null} The engine's latest word on this agent, for an engine that replaces it. */
  standing = null;
  /** The turn's calls. The engine does not send its standing after each. */
  calls = 0;
  /** The conversation's calls, numbered as `replay` does, for `mode: observe`. */
  callsSeen = 0;
  /** The host's numbers. */
  position = { turn: 0, step: 0 };
  /** The size of the latest request, which the provider has cached. */
  promptTokens = 0;
  /** @type {Verdict[]} For the model, at its next step. */
  warnings = [];
  /** @type {Promise<Ruling | null> | null} Whether this subagent may run. */
  admission = null;
  /** @type {Promise<void> | null} While what is stored of the conversation is being read. */
  opening = null;
  /** @type {Promise<unknown> | null} Until the latest request is counted. */
  billed = null;
  /** Whether the stop that holds has been enforced. */
  stopEnforced = false;
  /** @type {{tool: string, until: number, callId?: string} | null} The poll that is being held back. */
  hold = null;

  /**
   * @param {HostAgent} agent
   * @param {Tally | undefined} parent
   * @param {Keep} keep
   */
  constructor(agent, parent, keep) {
    this.id = agent.id;
    this.isSubagent = agent.session?.header?.origin === 'subagent';
    this.isTop = !parent;
    /** @type {Tree} Shared with the parent. */
    this.tree = parent?.tree ?? { top: agent, journal: new Journal(keep), totals: null };
    this.withheld = new Withheld(keep);
  }

  /** The wrap-up or the stop that holds. */
  get halt() {
    return this.standing?.halt ?? null;
  }

  /** @param {Standing} standing */
  stand(standing) {
    [this.standing, this.calls] = [standing, standing.calls];
    this.stopEnforced &&= this.halt !== null;
  }

  startAfresh() {
    if (this.standing) this.stand({ ...this.standing, steps: 0, calls: 0, halt: null });
    this.admission = null;
  }
}

/**
 * @template T
 * @param {T[]} list
 * @param {T} item
 * @param {number} most
 */
export function keepLatest(list, item, most) {
  if (list.push(item) > most) list.shift();
}
