/** Prepares the host's web page from the inside. web.py is the other end. */
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';

const PACKAGES = '/snapshot/node/node_modules/@deepseek-ai/dsh/node_modules/@deepseek-ai';
const MISPLACED = [
  'dsh-web-app/node_modules/@deepseek-ai/dsh-api-workspace-controller',
  'dsh-host-directory-picker-browse/node_modules/@deepseek-ai/dsh-host-directory-picker',
];

/**
 * @param {any} ctx
 * @param {{workspace?: string, copyTo?: string}} config
 */
export async function apply(ctx, { workspace, copyTo }) {
  if (workspace)
    ctx.inject(['workspaceRegistry'], (/** @type {any} */ inner) => void inner.workspaceRegistry.create(workspace));
  if (!copyTo) return;
  for (const name of MISPLACED) copy(`${PACKAGES}/${name}`, join(copyTo, '@deepseek-ai', basename(name)));
  const { booted, finish } = await import('./driven.mjs');
  finish(
    ctx,
    booted(ctx).then(() => null),
  );
}

/**
 * `cpSync` cannot read the host's snapshot.
 * @param {string} source
 * @param {string} target
 */
function copy(source, target) {
  if (!statSync(source).isDirectory()) return writeFileSync(target, readFileSync(source));
  mkdirSync(target, { recursive: true });
  for (const name of readdirSync(source)) copy(`${source}/${name}`, join(target, name));
}
