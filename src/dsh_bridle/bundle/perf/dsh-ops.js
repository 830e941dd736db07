/** Telling dsh-ops's presentation probe from other calls of `assemble`. */
import { existsSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import util from 'node:util';

const PROBE_FILE = /^((?:.*[\\/])?dsh-ops)[\\/](?:lib[\\/])?(?:publication[\\/])?presentation\.js(?:\?.*)?$/;
const STACK_DEPTH = 16;

export class ProbeDetector {
  /** Each copy of dsh-ops's `isPresentationProbe`. @type {Set<(context: unknown) => boolean>} */
  #markers = new Set();
  /** @type {Set<string>} */
  #tried = new Set();

  /** Look for dsh-ops wherever a plugin at `base` would find it. @param {string} base A URL. */
  async search(base) {
    const folders = createRequire(new URL('index.js', base)).resolve.paths('dsh-ops') ?? [];
    await Promise.all(folders.map((folder) => this.#load(join(folder, 'dsh-ops'))));
  }

  /** @param {any} context */
  isProbe(context) {
    if (typeof context !== 'object' || context === null) return false;
    if (this.#markers.size) return [...this.#markers].some((isMarked) => isMarked(context));
    if (context.agent !== undefined) return false; // A real step.
    for (const { scriptName } of util.getCallSites(STACK_DEPTH)) {
      const root = PROBE_FILE.exec(scriptName)?.[1];
      if (!root) continue;
      void this.#load(root);
      return true;
    }
    return false;
  }

  /** @param {string} root The package's folder, as a path or a URL. */
  async #load(root) {
    if (this.#tried.has(root)) return;
    this.#tried.add(root);
    try {
      const file = join(root.startsWith('file:') ? fileURLToPath(root) : root, 'lib', 'presentation.js');
      if (!existsSync(file)) return;
      const { isPresentationProbe } = await import(pathToFileURL(realpathSync(file)).href);
      if (typeof isPresentationProbe === 'function') this.#markers.add(isPresentationProbe);
    } catch {
      // Early versions have an unrelated file there, and the stack still tells.
    }
  }
}
