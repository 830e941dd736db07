// Lets a test run a function inside the host: it dials the test's socket and answers each line.
import { connect } from 'node:net';
import { createInterface } from 'node:readline';

export const inject = ['tools', 'agents', 'systemPrompt', 'loader', 'commands'];

export function apply(ctx, { port }) {
  const socket = connect(port, '127.0.0.1').setNoDelay().unref();
  let scope = { ctx, state: {} };
  // Takes back all that the functions since the last renewal have registered.
  async function renew() {
    await scope.fiber?.dispose();
    const fiber = await ctx.plugin({ inject, apply() {} });
    scope = { ctx: fiber.ctx, state: {}, fiber };
  }
  ctx.effect(() => () => socket.destroy());
  createInterface({ input: socket }).on('error', () => {}).on('line', async (line) => {
    const { source, args } = JSON.parse(line);
    let answer;
    try {
      const run = new Function('ctx', 'state', 'renew', `return (${source})`)(scope.ctx, scope.state, renew);
      answer = JSON.stringify({ value: await run(...args) });
    } catch (error) {
      answer = JSON.stringify({ error: String(error?.stack ?? error) });
    }
    socket.write(`${answer}\n`);
  });
}
