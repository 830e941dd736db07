export function apply(ctx) {
  ctx.on('agent/created', () => {
    for (let count = 0; count < 300; count++) ctx.emit('chatter');
  });
}
