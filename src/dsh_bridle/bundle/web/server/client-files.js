/** The client's modules and style sheets. The host serves one script for a package, and only by its own route. */
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const FOLDER = fileURLToPath(new URL('../client', import.meta.url));

/**
 * A page asks for `client.js` at each load, and keeps the modules, whose path changes with their text. `client.js`
 * names all that the page needs at first, so that they load side by side and before a long chat is drawn.
 * @returns {[name: string, answer: () => Promise<Response>][]}
 */
export function clientFiles() {
  const modules = filesEndingIn('.js');
  const folder = `client/${createHash('sha256').update(JSON.stringify(modules)).digest('hex').slice(0, 12)}`;
  const styles = filesEndingIn('.css').map(({ text }) => text);
  const entry = [
    ...modules.filter(({ name }) => !name.startsWith('settings/')).map(({ name }) => `import './${folder}/${name}';`),
    `export { start } from './${folder}/main.js';`,
    `export const styles = ${JSON.stringify(styles.join('\n'))};`,
  ];
  return [
    script('client.js', entry.join('\n'), 'no-store'),
    ...modules.map(({ name, text }) => script(`${folder}/${name}`, text, 'private, max-age=31536000, immutable')),
  ];
}

/** @param {string} ending */
function filesEndingIn(ending) {
  return readdirSync(FOLDER, { recursive: true, encoding: 'utf8' })
    .filter((name) => name.endsWith(ending))
    .sort()
    .map((name) => ({ name: name.replaceAll(path.sep, '/'), text: readFileSync(path.join(FOLDER, name), 'utf8') }));
}

/**
 * @param {string} name
 * @param {string} text
 * @param {string} caching
 * @returns {[string, () => Promise<Response>]}
 */
function script(name, text, caching) {
  const headers = { 'content-type': 'text/javascript; charset=utf-8', 'cache-control': caching };
  return [name, async () => new Response(text, { headers })];
}
