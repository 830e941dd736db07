class Essay {
  #name = 'essay';
  order = 1;
  words = 'Be thorough.';

  get name() {
    return this.#name;
  }

  text() {
    for (const end = performance.now() + 20; performance.now() < end; );
    return this.words;
  }
}

export function apply(ctx) {
  // On an agent's context, which is the host's.
  ctx.on('agent/created', ({ agent }) => void agent.ctx.systemPrompt.section(new Essay()));
}
