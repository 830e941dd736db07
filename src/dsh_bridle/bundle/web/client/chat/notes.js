/** The quiet rows: one line for what the governor did, which opens to say why. */
import { icon, sentence } from '../parts.js';
import { h } from '../react.js';
import { useStatus } from '../status.js';
import { counted, inLanguage, nameOf, t } from '../words.js';
import { withoutTag } from './marks.js';

/** @import { SeenVerdict } from '../types.js' */

/** @param {{sessionId: string, node: {data: import('./marks.js').Note & {time: number, times: number}}}} props */
export function LoggedNote({ sessionId, node: { data } }) {
  const { action, rule, callId, time, told, times } = data;
  const isThis = (/** @type {SeenVerdict} */ verdict) =>
    verdict.agent === sessionId &&
    verdict.rule === rule &&
    verdict.action === action &&
    (callId ? verdict.callId === callId : verdict.time <= time);
  const verdict = useStatus(sessionId)?.snapshot?.verdicts.findLast(isThis);
  // The governor keeps only its latest reasons. The log always has what the model was told.
  const why = verdict ? inLanguage(verdict.reason) : t('note.told', { text: withoutTag(told) });
  return note({ action, rule, enforced: true }, times, why);
}

/** @param {{sessionId: string, node: {data: {turn: number}}}} props */
export function ObservedNotes({ sessionId, node }) {
  const rows = observedNotes(useStatus(sessionId)?.snapshot?.verdicts ?? [], sessionId, node.data.turn);
  return rows.length ? h('div', { className: 'bridle-notes' }, rows) : null;
}

/**
 * What would have happened in one turn. Like verdicts share a row.
 * @param {SeenVerdict[]} verdicts
 * @param {string} sessionId
 * @param {number} turn
 */
export function observedNotes(verdicts, sessionId, turn) {
  const observed = verdicts.filter(
    (verdict) => !verdict.enforced && verdict.agent === sessionId && verdict.turn === turn,
  );
  const groups = Map.groupBy(observed, ({ action, rule }) => `${action} ${rule}`);
  return [...groups].map(([key, group]) => note(group[0], group.length, inLanguage(group[0].reason), key));
}

/**
 * @param {Pick<SeenVerdict, 'action' | 'enforced'>} verdict
 * @param {number} [times]
 */
export function verdictLabel({ action, enforced }, times = 1) {
  const key = `${enforced ? 'did' : 'would'}.${action}`;
  return action === 'deny' ? counted(key, times) : t(key);
}

/**
 * @param {Pick<SeenVerdict, 'action' | 'rule' | 'enforced'>} verdict
 * @param {number} times
 * @param {string} why
 * @param {string} [key]
 */
function note(verdict, times, why, key) {
  const marks = { 'data-bridle': 'note', 'data-action': verdict.action };
  return h(
    'details',
    { key, className: 'bridle bridle-note bridle-fold', ...marks },
    h(
      'summary',
      null,
      icon(verdict.action),
      h('span', null, `${verdictLabel(verdict, times)} · ${nameOf('rule', verdict.rule)}`),
    ),
    h('p', null, sentence(why)),
  );
}
