/** What the hooks share: the live agents, and the way to ask the engine about one. */
import { log } from '../log.js';
import { Supervisor } from './engine/supervisor.js';
import { readSettings } from './hook-config.js';
import { languageOf } from './language.js';
import { keepLatest, Tally } from './tally.js';

/** @import { Problem, SeenVerdict } from './service.js' */
/** @import { Context, EngineEvent, Hearing, HostAgent, Message, News, Ruling, Standing } from './types.js' */

const WARNINGS_PER_STEP = 3;
const LOGGED_CALLS = new Set(['tool/call', 'tool/ptc-dispatch-start']);
const ASKED_AGAIN = new Set(['Step', 'Call']);

/** @type {Governor | undefined} A request that outlasts a reload of the row is billed to the new one. */
let newest;

export class Governor {
  /** @type {Problem[]} */
  problems = [];
  /** @type {Map<string, Tally>} */
  #tallies = new Map();
  #storeHasFailed = false;
  /** @type {News['day']} */
  #unstoredDay;
  #isStopped = false;
  #ctx;

  /**
   * @param {Context} ctx
   * @param {unknown} config
   */
  constructor(ctx, config) {
    this.#ctx = ctx;
    this.config = config;
    this.settings = readSettings(config);
    this.engine = new Supervisor({
      hello: () => ({ config: this.config, home: ctx.get('dshHomePath')?.() }),
      recollect: () => this.#recollect(),
      onNews: (news) => this.#onNews(news),
      say: (news) => log(news[this.language]),
    });
  }

  get language() {
    return languageOf(this.#ctx, this.settings.language);
  }

  start() {
    newest = this;
    this.engine.start();
  }

  stop() {
    this.#isStopped = true;
    return this.engine.stop();
  }

  /** @param {unknown} config */
  configure(config) {
    [this.config, this.settings] = [config, readSettings(config)];
    this.engine.request({ type: 'Configure', config });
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

  /** @param {Tally} tally */
  isPaused(tally) {
    return tally.tree.totals?.paused ?? false;
  }

  /** @param {Tally} tally */
  treeOf(tally) {
    return [...this.#tallies.values()].filter(({ tree }) => tree === tally.tree);
  }

  /** @param {string} id */
  forget(id) {
    const tally = this.find(id);
    if (!tally) return;
    this.#tallies.delete(id);
    // The engine needs the agent until it has read its conversation and counted its last request.
    Promise.all([tally.opening, tally.billed]).then(() => {
      if (!this.find(id)) this.engine.request({ type: 'AgentEnded', agent: id });
    });
  }

  /**
   * Never rejects. Resolves to the verdict to enforce, so always to null under `mode: observe`.
   * @param {Tally} tally
   * @param {EngineEvent} event
   * @param {number} [call] The number of the call that the event is about.
   */
  async ask(tally, event, call) {
    const verdict = await this.judge(tally, event, call);
    return this.settings.observe ? null : verdict;
  }

  /**
   * As `ask`, whatever the mode.
   * @param {Tally} tally
   * @param {EngineEvent} event
   * @returns {Promise<Ruling | null>}
   */
  async judge(tally, event, call = tally.callsSeen - 1) {
    const stamped = stamp(tally, event);
    if (tally.opening) await tally.opening;
    const verdict = await this.engine.request(stamped, ASKED_AGAIN.has(event.type));
    if (verdict && !verdict.held) this.#record(tally, event, verdict, call);
    return verdict ?? null;
  }

  /**
   * For what must not be lost: if no engine answers, the next one is told.
   * @param {Tally} tally
   * @param {EngineEvent} message
   * @returns {Promise<any>} Never rejects.
   */
  async tell(tally, message) {
    const stamped = stamp(tally, message);
    if (tally.opening) await tally.opening;
    return this.engine.tell(stamped);
  }

  /**
   * @param {string | undefined} id
   * @param {object} usage
   * @returns {void}
   */
  bill(id, usage) {
    if (this.#isStopped) return newest === this ? undefined : newest?.bill(id, usage);
    const agent = id && this.#ctx.get('agents')?.get(id);
    const tally = agent && this.tallyOf(agent);
    if (tally) tally.billed = this.tell(tally, { type: 'Usage', ...usage });
    else this.engine.tell({ type: 'Usage', agent: id ?? '', time: Date.now() / 1000, ...usage });
  }

  /**
   * @param {Tally} tally
   * @param {Message[]} messages
   * @returns {Promise<Hearing | undefined>}
   */
  who(tally, messages) {
    const heard = messages.map((message) => ({ source: sourceOf(message) }));
    return this.engine.request({ type: 'Who', messages: heard, is_subagent: tally.isSubagent });
  }

  /**
   * Before a turn or a grant: other hosts may have changed the day's figures, and a store that failed may work again.
   * @param {Tally} tally
   */
  refresh(tally) {
    return tally.isTop && (this.settings.limitsTheDay || this.#storeHasFailed) ? this.#open(tally) : undefined;
  }

  /** @param {HostAgent} agent */
  #meet(agent) {
    const { origin, parentSession } = agent.session?.header ?? {};
    const parentAgent = origin === 'subagent' && this.#ctx.get('agents')?.get(parentSession);
    const parent = parentAgent ? this.tallyOf(parentAgent) : undefined;
    const tally = new Tally(agent, parent, (name, body) => this.engine.tell({ type: 'Keep', agent: agent.id, name, body }));
    if (this.settings.observe) tally.callsSeen = loggedCalls(agent);
    this.#tallies.set(agent.id, tally);
    if (parent) tally.admission = this.ask(parent, { type: 'ChildStarted', agent: agent.id, parent: parent.id });
    const opened = tally.admission?.then(() => this.#open(tally)) ?? this.#open(tally);
    tally.opening = opened.then(() => void (tally.opening = null));
    return tally;
  }

  /** @param {Tally} tally */
  async #open(tally) {
    await this.engine.tell(this.#openRequest(tally), (records) => {
      tally.withheld.takeUp(records ?? {});
      if (tally.isTop) tally.tree.journal.takeUp(records ?? {});
    });
  }

  /** @param {Tally} tally */
  #openRequest({ id }) {
    return { type: 'Open', agent: id, language: this.language };
  }

  /** @param {News} news */
  #onNews({ standing, day, problems }) {
    this.#unstoredDay = day ?? this.#unstoredDay;
    if (standing) this.#stand(standing);
    if (!problems) return;
    const known = new Set(this.problems.map(({ text }) => text.en));
    for (const { text } of problems) if (!known.has(text.en)) log(`bridle-governor: ${text[this.language]}`);
    this.problems = problems;
    this.#storeHasFailed ||= problems.some(({ key }) => key === 'store');
  }

  /** @param {Standing} standing */
  #stand(standing) {
    const tally = this.find(standing.agent);
    if (!tally) return;
    const { tree } = tally;
    if (tree.totals && tree.totals.started !== standing.totals.started) {
      for (const member of this.treeOf(tally)) member.startAfresh();
    }
    tree.totals = standing.totals;
    tally.stand(standing);
    if (tally.isTop && !tally.halt) tree.journal.choose('message');
  }

  /**
   * @param {Tally} tally
   * @param {EngineEvent} event
   * @param {Ruling} verdict
   * @param {number} call
   */
  #record(tally, event, verdict, call) {
    const { rule, reasons: reason, retry_after: seconds } = verdict;
    if (verdict.action === 'stop' && seconds !== undefined) return; // The retry that follows is recorded.
    const { observe } = this.settings;
    const paces = verdict.action === 'deny' && seconds !== undefined;
    /** @type {SeenVerdict['action']} */
    const action = paces ? 'pace' : event.type === 'Retry' && verdict.action === 'warn' ? 'retry' : verdict.action;
    const { journal } = tally.tree;
    const where = { time: Date.now(), agent: tally.id, ...tally.position };
    const callId = /** @type {string | undefined} */ (event.id);
    const enforced = !observe || rule === 'denyTools';
    journal.verdicts.push({ ...where, callId, action, seconds, rule, reason, enforced });
    journal.save();
    if (observe) {
      const logged = action === 'wrap_up' ? 'stop' : action === 'retry' ? 'warn' : action;
      log(`observed ${JSON.stringify({ agent: tally.id, call, action: logged, rule })}`);
    } else if (action === 'warn') {
      keepLatest(tally.warnings, verdict, WARNINGS_PER_STEP);
    }
  }

  *#recollect() {
    if (this.#unstoredDay) yield this.#unstoredDay;
    /** @type {Map<object, string>} A parent is met before its children, so this is the highest one alive. */
    const highest = new Map();
    for (const tally of this.#tallies.values()) {
      const { standing, calls, tree } = tally;
      if (!standing) continue; // It has yet to be opened.
      yield { ...standing, calls, totals: tree.totals, parent: highest.get(tree) ?? null };
      if (highest.has(tree)) continue;
      highest.set(tree, tally.id);
      yield this.#openRequest(tally); // For the day's total.
    }
  }
}

/**
 * What the engine needs in order to tell who speaks.
 * @param {Message} message
 */
export function sourceOf({ source }) {
  return { kind: source.kind, plugin: source.plugin, ...('rpcId' in source && { rpcId: true }) };
}

/**
 * @param {Tally} tally
 * @param {EngineEvent} event
 */
function stamp(tally, event) {
  return { agent: tally.id, time: Date.now() / 1000, ...event };
}

/** @param {HostAgent} agent */
function loggedCalls({ session }) {
  return (session.ownEvents?.() ?? []).filter(({ type }) => LOGGED_CALLS.has(type)).length;
}
