/**
 * Call `meet` with a service of the host's as it comes up, before any plugin can use it.
 * @param {any} ctx
 * @param {string} name
 * @param {(service: any) => void} meet
 */
export function onService(ctx, name, meet) {
  const met = new WeakSet();
  /** @type {(changed: string, value: any) => void} */
  const listener = (changed, value) => {
    const service = value?.[Symbol.for('cordis.original')] ?? value;
    if (changed !== name || !service || met.has(service)) return;
    met.add(service);
    meet(service);
  };
  ctx.on('internal/service', listener, { global: true, prepend: true });
}
