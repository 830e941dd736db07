export function apply(ctx) {
  const section = {
    name: 'essay',
    order: 1,
    words: 'Be thorough.',
    text() {
      for (const end = performance.now() + 20; performance.now() < end; );
      return this.words;
    },
  };
  // On an agent's context, which is the host's.
  ctx.on('agent/created', ({ agent }) => void agent.ctx.systemPrompt.section(section));
}
