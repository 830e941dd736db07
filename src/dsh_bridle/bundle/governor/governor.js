/** What the hooks share: the live agents, and the way to ask the engine about one. */
import { log } from '../log.js';
import { Supervisor } from './engine/supervisor.js';
import { readSettings } from './hook-config.js';
import { isFromPerson } from './hooks/steps.js';
import { keepLatest, Tally } from './tally.js';

/** @import { Context, EngineEvent, HostAgent, Verdict } from './types.js' */

const RECENT_VERDICTS = 8;
const WARNINGS_PER_STEP = 3;
const LOGGED_CALLS = new Set(['tool/call', 'tool/ptc-dispatch-start']);
const ASKED_AGAIN = new Set(['Step', 'Call']);

export class Governor {
  /** @type {Map<string, Tally>} */
  #tallies = new Map();
  /** @type {Set<string>} Conversations under `/bridle off`. The host may unload one and load it again. */
  #paused = new Set();
  #ctx;

  /**
   * @param {Context} ctx
   * @param {unknown} config
   */
  constructor(ctx, config) {
    this.#ctx = ctx;
    this.settings = readSettings(config);
    this.engine = new Supervisor(config, () => this.#recollect());
  }

  /** @param {string} id */
  find(id) {
    return this.#tallies.get(id);
  }

  /**
   * @param {HostAgent} agent
   * @returns {Tally}
   */
  tallyOf(agent) {
    return this.#tallies.get(agent.id) ?? this.#meet(agent);
  }

  /** @param {string} id */
  forget(id) {
    if (this.#tallies.delete(id)) this.engine.request({ type: 'AgentEnded', agent: id }, false);
  }

  /**
   * Never rejects. Resolves to the verdict to enforce, so always to null under `mode: observe`.
   * @param {Tally} tally
   * @param {EngineEvent} event
   * @param {number} [call] The number of the call that the event is about.
   * @returns {Promise<Verdict | null>}
   */
  async ask(tally, event, call = tally.callsSeen - 1) {
    const stamped = { agent: tally.id, time: Date.now() / 1000, ...event };
    const verdict = await this.engine.request(stamped, ASKED_AGAIN.has(event.type)).catch((error) => {
      log(`A ${event.type} event was skipped: ${error}`);
    });
    if (event.type === 'Step' && verdict !== undefined) tally.halt = null; // The engine says each time if it holds.
    if (verdict) this.#record(tally, verdict, call);
    return this.settings.observe ? null : (verdict ?? null);
  }

  /**
   * @param {Tally} tally
   * @param {import('./types.js').Message} message
   */
  async isPerson(tally, message) {
    return isFromPerson(message, tally);
  }

  /** @param {Tally} tally */
  personWrote(tally) {
    const wholeTree = tally.id === tally.tree.top;
    for (const member of this.#tallies.values()) {
      if (wholeTree ? member.tree === tally.tree : member === tally) member.startAfresh();
    }
    this.ask(tally, { type: 'UserMessage' });
  }

  /** @param {Tally} tally */
  isPaused(tally) {
    return this.#paused.has(tally.tree.top);
  }

  /**
   * @param {Tally} tally
   * @param {boolean} paused
   */
  setPaused(tally, paused) {
    this.#paused[paused ? 'add' : 'delete'](tally.tree.top);
    this.ask(tally, { type: 'Pause', paused });
  }

  /** @param {HostAgent} agent */
  #meet(agent) {
    const { origin, parentSession } = agent.session?.header ?? {};
    const parentAgent = origin === 'subagent' && this.#ctx.get('agents')?.get(parentSession);
    const parent = parentAgent ? this.tallyOf(parentAgent) : undefined;
    const tally = new Tally(agent.id, origin === 'subagent', parent);
    if (this.settings.observe) tally.callsSeen = loggedCalls(agent);
    this.#tallies.set(agent.id, tally);
    if (parent) tally.admission = this.#admit(parent, agent.id);
    else if (this.isPaused(tally)) this.setPaused(tally, true);
    return tally;
  }

  /**
   * @param {Tally} parent
   * @param {string} child
   */
  async #admit(parent, child) {
    const refusal = await this.ask(parent, { type: 'ChildStarted', agent: child, parent: parent.id });
    if (!refusal) parent.tree.subagents++;
    return refusal;
  }

  /**
   * @param {Tally} tally
   * @param {Verdict} verdict
   * @param {number} call
   */
  #record(tally, verdict, call) {
    const halts = verdict.action === 'wrap_up' || verdict.action === 'stop';
    if (halts) tally.halt = verdict;
    if (verdict.held) return;
    const paces = verdict.action === 'deny' && verdict.retry_after !== undefined;
    if (!paces) keepLatest(tally.recent, verdict, RECENT_VERDICTS);
    if (this.settings.observe) {
      const action = halts ? 'stop' : paces ? 'pace' : verdict.action;
      log(`observed ${JSON.stringify({ agent: tally.id, call, action, rule: verdict.rule })}`);
    } else if (verdict.action === 'warn') {
      keepLatest(tally.warnings, verdict, WARNINGS_PER_STEP);
    }
  }

  *#recollect() {
    /** @type {Map<object, string>} A parent is met before its children, so this is the highest one alive. */
    const highest = new Map();
    for (const tally of this.#tallies.values()) {
      yield tally.restoreEvent(highest.get(tally.tree) ?? null);
      if (highest.has(tally.tree)) continue;
      highest.set(tally.tree, tally.id);
      if (this.isPaused(tally)) yield { type: 'Pause', agent: tally.id, paused: true };
    }
  }
}

/** @param {HostAgent} agent */
function loggedCalls({ session }) {
  return (session.ownEvents?.() ?? []).filter(({ type }) => LOGGED_CALLS.has(type)).length;
}
