/** What one agent has spent. It is kept here too, for `/bridle` and for an engine that replaces another. */

/** @import { Message, Verdict } from './types.js' */

export class Tally {
  steps = 0;
  calls = 0;
  /** The conversation's calls, numbered as `replay` does, for `mode: observe`. */
  callsSeen = 0;
  /** @type {Verdict | null} The wrap-up or the stop that holds. */
  halt = null;
  /** @type {Verdict[]} For the model, at its next step. */
  warnings = [];
  /** @type {Message[]} Reports that came in during a stop. */
  withheld = [];
  /** @type {Verdict[]} */
  recent = [];
  /** @type {Promise<Verdict | null> | null} Whether this subagent may run. */
  admission = null;
  /** @type {{tool: string, until: number, callId?: string} | null} The poll that is being held. */
  hold = null;

  /**
   * @param {string} id
   * @param {boolean} isSubagent
   * @param {Tally | undefined} parent
   */
  constructor(id, isSubagent, parent) {
    this.id = id;
    this.isSubagent = isSubagent;
    /** @type {{top: string, tokens: number, subagents: number}} Shared with the parent. */
    this.tree = parent?.tree ?? { top: id, tokens: 0, subagents: 0 };
  }

  startAfresh() {
    [this.steps, this.calls, this.halt, this.admission] = [0, 0, null, null];
    if (this.id === this.tree.top) this.tree.tokens = this.tree.subagents = 0;
  }

  /** @param {string | null} parent */
  restoreEvent(parent) {
    const { id: agent, steps, calls, halt } = this;
    const { tokens, subagents } = this.tree;
    return { type: 'Restore', agent, parent, steps, calls, tokens, subagents, halt: halt && [halt.rule, halt.reason] };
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
