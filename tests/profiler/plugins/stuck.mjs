export function apply(ctx, { event }) {
  ctx.on(event, () => new Promise(() => {}));
}
