export function apply(ctx) {
  ctx.on('agent/pre-step', async (_step, next) => {
    await Promise.resolve(); // What follows an `await` is still this listener's.
    for (const end = performance.now() + 150; performance.now() < end; );
    return next();
  });
}
