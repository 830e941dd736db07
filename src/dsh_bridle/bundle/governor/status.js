/** A snapshot as the text of `/bridle`. */
import { text } from './texts.js';

/** @import { Budget, EngineHealth, Snapshot, StopRecord, Text } from './service.js' */
/** @typedef {Parameters<typeof text>[0]} Key */

const VERDICTS_SHOWN = 8;
/** @type {Record<string, Key>} */
const STATES = { on: 'optimisationOn', off: 'optimisationOff', 'stood down': 'stoodDown' };

/**
 * @param {Snapshot} snapshot
 * @param {import('./texts.js').Language} language
 */
export function statusText(snapshot, language) {
  const { mode, policy, paused, budgets, currency, stop, withheld } = snapshot;
  const entry = (/** @type {Text | string} */ title, /** @type {unknown} */ value) => text('entry', { title, value });
  const line = (/** @type {Text} */ said) => said[language];

  /**
   * @param {Text} title
   * @param {Text[]} items
   * @param {Key} [otherwise]
   */
  function section(title, items, otherwise) {
    if (items.length) return [line(text('title', { title })), ...items.map((item) => `- ${line(item)}`)];
    return otherwise ? [line(entry(title, text(otherwise)))] : [];
  }

  /** @param {Budget} budget */
  function spent({ key, used, limit }) {
    const shown = (/** @type {number} */ value) => (isMoney(key) ? money(value, currency) : figure(value));
    const value = text(limit ? 'limited' : 'unlimited', { used: shown(used), limit: shown(limit) });
    return entry(text(/** @type {Key} */ (key)), value);
  }

  const verdicts = snapshot.verdicts.filter(({ action }) => action !== 'pace').slice(-VERDICTS_SHOWN);
  const optimisations = snapshot.accelerator.map(({ name, state, reason, counters }) => {
    const counts = Object.entries(counters).map(([counter, value]) => `${counter} ${figure(value)}`);
    return entry(name, [line(text(STATES[state])) + (reason ? ` (${reason})` : ''), ...counts].join(', '));
  });
  return [
    line(text('heading', { rules: text(paused ? 'rulesPaused' : 'rulesOn'), policy, mode })),
    ...(stop ? section(text('stop', stop), aboutStop(stop)) : []),
    ...(withheld ? [line(text('withheld', { count: withheld }))] : []),
    ...snapshot.holds.map(({ tool, until }) => line(text('hold', { tool, seconds: secondsUntil(until) }))),
    ...section(text('cost'), budgets.filter(({ key }) => isMoney(key)).map(spent)),
    ...section(text(stop ? 'stoppedTurn' : 'turn'), budgets.filter(({ key }) => !isMoney(key)).map(spent)),
    ...section(
      text(mode === 'observe' ? 'observed' : 'verdicts'),
      verdicts.map((seen) => text('verdict', { ...seen, action: text(seen.action === 'stop' ? 'stopped' : seen.action) })),
      'none',
    ),
    line(entry(text('engine'), health(snapshot.engine).map(line).join(''))),
    ...snapshot.problems.map((problem) => line(entry(text(problem.key === 'store' ? 'store' : 'config'), problem.text))),
    ...section(text('accelerator'), optimisations, 'notLoaded'),
  ].join('\n');
}

/** @param {StopRecord} stop */
function aboutStop({ reason, calls, goal, choices }) {
  return [
    reason,
    ...calls.map((call) => text('looped', call)),
    ...(goal ? [text('goal')] : []),
    text('ways', { commands: choices.map((choice) => `/bridle ${choice}`).join(', ') }),
  ];
}

/** @param {EngineHealth} engine */
function health(engine) {
  if (engine.state === 'down') return [text('engineDown', engine)];
  const state = text(engine.state === 'running' ? 'engineRunning' : 'engineStarting', engine);
  return engine.restarts ? [state, text('restarts', engine)] : [state];
}

/** @param {string} key */
function isMoney(key) {
  return key.startsWith('maxCost');
}

/**
 * @param {number} amount
 * @param {string} currency
 */
function money(amount, currency) {
  const digits = { minimumFractionDigits: 2, maximumFractionDigits: amount < 1 ? 4 : 2 };
  const currencyDisplay = currency === 'CNY' ? 'narrowSymbol' : 'symbol'; // Many narrow ones are a bare `$`.
  return amount.toLocaleString('en-US', { style: 'currency', currency, currencyDisplay, ...digits });
}

/** @param {number} value */
function figure(value) {
  return value.toLocaleString('en-US', { maximumFractionDigits: 2 });
}

/** @param {number} time */
function secondsUntil(time) {
  return Math.max(0, Math.ceil((time - Date.now()) / 1000));
}
