/** Goes first wherever the others are at fault, and only passes things on. */
export function apply(ctx) {
  for (const event of ['agent/pre-step', 'tools/pre-execute', 'tools/post-execute']) {
    ctx.on(event, async (...args) => await args.at(-1)(), { prepend: true });
  }
  ctx.on(
    'llm/stream',
    async function* (_request, next) {
      yield* next();
    },
    { prepend: true },
  );
  ctx.on('chatter', () => {});
}
