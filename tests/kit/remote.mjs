// Lets a test run a function inside the host: it dials the test's socket and answers each line.
import { connect } from 'node:net';
import { createInterface } from 'node:readline';

export const inject = ['tools', 'agents', 'systemPrompt', 'loader', 'commands'];

export function apply(ctx, { port }) {
  const socket = connect(port, '127.0.0.1').setNoDelay().unref();
  const state = {};
  ctx.effect(() => () => socket.destroy());
  createInterface({ input: socket }).on('error', () => {}).on('line', async (line) => {
    const { source, args } = JSON.parse(line);
    let answer;
    try {
      answer = JSON.stringify({ value: await new Function('ctx', 'state', `return (${source})`)(ctx, state)(...args) });
    } catch (error) {
      answer = JSON.stringify({ error: String(error?.stack ?? error) });
    }
    socket.write(`${answer}\n`);
  });
}
