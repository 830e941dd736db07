/** The host heads each turn that ended in an error with "Failed". Above a stop, this makes it say "Stopped". */
import { h } from '../react.js';
import { taggedRule } from './marks.js';

const [SLOT, KEY] = ['conversation.chat.node', 'turn-process'];

/**
 * Puts the host's own view inside one of ours, which gives it another of the host's texts. If ours throws, the host
 * goes back to its own.
 * @param {import('../types.js').Context} ctx
 */
export function renameHeading(ctx) {
  const own = ctx.slots.entries(SLOT).find((/** @type {any} */ { options }) => options.key === KEY);
  if (!own) return () => {};

  /** @param {{node: any, t: (key: string, values?: unknown) => string}} props */
  function Heading(props) {
    /** @type {typeof props.t} */
    const t = (key, values) => props.t(key === 'message.turnProcess.failed' ? 'message.stopped' : key, values);
    const stopped = taggedRule(props.node.location.turn?.end?.data.reason.error?.message);
    return h(own.component, stopped ? { ...props, t } : props);
  }

  return ctx.slots.register({ name: SLOT, key: KEY, locale: own.locale, priority: -1 }, Heading);
}
