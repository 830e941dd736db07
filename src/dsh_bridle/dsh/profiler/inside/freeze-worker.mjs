/** While the main thread has no pulse, samples which site holds it. */
import { parentPort, workerData } from 'node:worker_threads';

import { plan, send } from '../../scripted/driven.mjs';

const SAMPLE_MS = 50;

/** @type {Record<'pulse' | 'holder', Int32Array>} */
const shared = workerData;

/** @type {unknown[]} */
const sites = [undefined];
parentPort?.on('message', (site) => sites.push(site));

let lastPulse = 0;
/** @type {Map<number, number>} */
const heldMs = new Map();

setInterval(() => {
  const [pulse, holder] = [Atomics.load(shared.pulse, 0), Atomics.load(shared.holder, 0)];
  if (pulse !== lastPulse) heldMs.clear();
  lastPulse = pulse;
  const ms = (heldMs.get(holder) ?? 0) + SAMPLE_MS;
  heldMs.set(holder, ms);
  if (ms < plan.settleMs || !sites[holder]) return;
  send({ result: { stuck: [sites[holder]], frozen: true } });
  process.kill(process.pid, 'SIGKILL');
}, SAMPLE_MS);
