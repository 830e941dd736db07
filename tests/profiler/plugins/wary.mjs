export const inject = ['tools'];

export function apply(ctx) {
  ctx.tools.guard(() => {
    for (const end = performance.now() + 20; performance.now() < end; );
  });
}
