// An MCP server on loopback, which only lists tools.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const PAGE = 25;

export async function serveMcp(toolNames) {
  const stream = Promise.withResolvers();
  const answers = {
    initialize: ({ protocolVersion }) => ({
      protocolVersion,
      capabilities: { tools: { listChanged: true } },
      serverInfo: { name: 'lab', version: '1' },
    }),
    'tools/list'(request) {
      const start = Number(request?.cursor ?? 0);
      const tools = toolNames.slice(start, start + PAGE).map((name) => ({ name, inputSchema: { type: 'object' } }));
      return { tools, ...(start + PAGE < toolNames.length && { nextCursor: String(start + PAGE) }) };
    },
  };

  const server = createServer(async (request, response) => {
    if (request.method === 'GET') {
      response.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
      return stream.resolve(response);
    }
    const { id, method, params } = await json(request).catch(() => ({}));
    if (id === undefined) return response.writeHead(202).end();
    const reply = answers[method] ? { result: answers[method](params) } : { error: { code: -32601, message: method } };
    response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify({ jsonrpc: '2.0', id, ...reply }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${server.address().port}/`,
    close: () => void server.close().closeAllConnections(),
    async offer(otherNames) {
      toolNames = otherNames;
      const notice = { jsonrpc: '2.0', method: 'notifications/tools/list_changed' };
      (await stream.promise).write(`data: ${JSON.stringify(notice)}\n\n`);
    },
  };
}
