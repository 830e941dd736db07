import { setTimeout as sleep } from 'node:timers/promises';

export function apply(ctx) {
  ctx.on('tools/pre-execute', async (_exec, next) => {
    await sleep(100);
    return next();
  });
}
