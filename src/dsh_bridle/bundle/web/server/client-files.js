/** The client's modules and style sheets. The host serves one script for a package, and only by its own route. */
import { readdirSync } from 'node:fs';
import { readFile, stat } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const FOLDER = fileURLToPath(new URL('../client', import.meta.url));
/** @type {Record<string, string>} */
const TYPES = { '.js': 'text/javascript', '.css': 'text/css' };

/** @returns {[name: string, answer: (request: Request) => Promise<Response>][]} */
export function clientFiles() {
  return readdirSync(FOLDER, { recursive: true, encoding: 'utf8' })
    .filter((name) => path.extname(name) in TYPES)
    .map((name) => [name.replaceAll(path.sep, '/'), (request) => send(path.join(FOLDER, name), request)]);
}

/**
 * @param {string} file
 * @param {Request} request
 */
async function send(file, request) {
  const { mtimeMs, size } = await stat(file);
  const etag = `"${mtimeMs}-${size}"`;
  const headers = { etag, 'cache-control': 'no-cache', 'content-type': `${TYPES[path.extname(file)]}; charset=utf-8` };
  const unchanged = request.headers.get('if-none-match') === etag;
  return new Response(unchanged ? null : await readFile(file), { status: unchanged ? 304 : 200, headers });
}
