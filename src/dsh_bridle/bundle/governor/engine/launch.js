/** Finds the engine's interpreter and starts it. install/handshake.py looks in the same places. */
import { spawn } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';

const BUNDLE = fileURLToPath(new URL('../..', import.meta.url));

/** @param {string} name */
function bundleFile(name) {
  const file = path.join(BUNDLE, name);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : {};
}

/** The version of the code that is loaded, which an upgrade under a running host does not change. */
export const VERSION = String(bundleFile('package.json').version);

/** @param {string[]} words What follows `dsh-bridle` on a command line. */
export function spawnBridle(words) {
  const python = process.env.DSH_BRIDLE_PYTHON || bundleFile('interpreter.json').python;
  const [program, ...args] = python ? [python, '-P', '-m', 'dsh_bridle', ...words] : ['dsh-bridle', ...words];
  // Away from the agent's folder, no file of the agent's can pass for a module or, on Windows, for the program.
  const options = { cwd: path.parse(process.execPath).root, windowsHide: true, env: { ...process.env } };
  if (/^[^~\s]/.test(options.env.DSH_HOME ?? '')) options.env.DSH_HOME = path.resolve(String(options.env.DSH_HOME));
  return spawn(path.basename(program) === program ? program : path.resolve(program), args, options);
}
