/** Tells a stopped conversation from a finished one in the host's list. */
import { icon } from './parts.js';
import { h } from './react.js';
import { useReadAhead } from './status.js';
import { nameOf, t } from './words.js';

/** @typedef {{sessionId: string, useSessions: <T>(select: (list: any) => T) => T}} Props */

/**
 * @param {Props} props
 * @returns {import('./types.js').LastTurn | undefined} Only a stopped one, so that no other row is drawn again.
 */
function useStoppedTurn({ sessionId, useSessions }) {
  return useSessions((list) => {
    const turn = list.byId[sessionId]?.projectionValues?.bridle;
    return turn?.stoppedBy ? turn : undefined;
  });
}

/** @param {Props} props */
function useStop(props) {
  const rule = useStoppedTurn(props)?.stoppedBy;
  return rule && t('sidebar.stopped', { rule: nameOf('rule', rule) });
}

/** @param {Props} props */
export function SidebarMark(props) {
  const label = useStop(props);
  const marks = { role: 'img', 'aria-label': label, 'data-bridle': 'stopped' };
  return label ? h('span', { className: 'bridle bridle-mark', ...marks }, icon('stop')) : null;
}

/** @param {Props} props */
export function SidebarHint(props) {
  const label = useStop(props);
  return label ? h('div', { className: 'bridle bridle-hint' }, icon('stop'), label) : null;
}

/**
 * Until a conversation is read, the host's green dot takes the mark's place. By this, the style sheet finds that dot.
 * @param {Props} props
 */
export function SidebarDot(props) {
  const turn = useStoppedTurn(props);
  useReadAhead(props.sessionId, turn?.seq);
  return turn ? h('span', { hidden: true, 'data-bridle': 'stopped-row' }) : null;
}
