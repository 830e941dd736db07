/** Names the plugin behind a listener. */

/**
 * @typedef {object} Site One plugin's listeners for one event.
 * @property {string} plugin The row's id, or its module where it was given none.
 * @property {string} module What the row loads.
 * @property {boolean} host Whether the row is part of the host.
 * @property {string} event
 * @property {string} key
 */

/** Stands for a plugin's `apply` and the timers that it starts, which are measured like a listener. */
export const APPLY = '(apply)';

// The MCP client ships with the host, but each of its rows is a server that the user added.
const HOST_MODULE = /^(cordis:|@deepseek-ai\/(?!dsh-mcp-client$))/;
const RANDOM_ID = /^[0-9a-f]{8}$/;

/**
 * @param {{ id?: unknown, name?: unknown } | undefined} row
 * @param {string} event
 * @returns {Site}
 */
export function siteOf(row, event) {
  const [id, module] = [String(row?.id ?? '(host)'), String(row?.name ?? 'cordis:root')];
  const plugin = RANDOM_ID.test(id) ? module.replace(/^file:.*\//, '') : id;
  return { plugin, module, host: HOST_MODULE.test(module), event, key: `${plugin}\n${event}` };
}

/**
 * The same plugin at another event.
 * @param {Site} site
 * @param {string} event
 */
export const siteAt = (site, event) => siteOf({ id: site.plugin, name: site.module }, event);

/**
 * Whether the loader made this fiber for a row. Any other was made by a plugin, in its own context or another's.
 * @param {any} fiber
 */
export const isRowsOwn = (fiber) => Object.hasOwn(fiber.parent, Symbol.for('cordis.entry'));
