/** The projection `bridle`. The host sends it with its list of conversations, so the sidebar opens none of them. */
import { taggedRule } from '../client/chat/marks.js';

/** @typedef {import('../client/types.js').LastTurn} LastTurn */

const AS_IT_IS = { parse: (/** @type {unknown} */ value) => value };

export const lastTurn = {
  key: 'bridle',
  stateVersion: 1,
  stateSchema: AS_IT_IS,
  wire: { viewSchema: AS_IT_IS, view: AS_IT_IS.parse },
  init: () => ({ stoppedBy: null, runningTurn: null, seq: 0 }),
  /**
   * @param {LastTurn} state
   * @param {import('../client/types.js').LogEvent} event
   * @returns {LastTurn}
   */
  apply(state, { type, seq, data }) {
    if (type === 'turn/start') return { stoppedBy: null, runningTurn: data.turn, seq };
    if (type === 'turn/end') return { stoppedBy: taggedRule(data.reason?.error?.message), runningTurn: null, seq };
    return type === 'command/done' ? { ...state, seq } : state;
  },
};
