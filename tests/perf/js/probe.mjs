import { names, tool } from './lab.mjs';

const PTC_ONLY = 'tools:ptc-only';

const textOf = ({ sections }, name) => sections.find((section) => section.name === name).text;

export async function texts(lab) {
  let [calls, renders] = [0, 0];
  lab.ctx.systemPrompt.section({ name: PTC_ONLY, order: 0, text: () => `call ${++calls}` });
  lab.ctx.systemPrompt.section({ name: 'other', order: 0, text: () => `render ${++renders}` });
  const probes = [await lab.probe(), await lab.probe()];
  return { answers: probes.map((probe) => textOf(probe, PTC_ONLY)), rendersBefore: renders, other: textOf(probes[0], 'other') };
}

export async function withdrawal(lab) {
  const withdraw = lab.ctx.tools.register(tool('t_a'));
  lab.ctx.on('system-prompt/assemble', (_assembly, _context, next) => (withdraw(), next()));
  return [names((await lab.probe()).tools), names((await lab.probe()).tools)];
}

export async function mismatch(lab) {
  let calls = 0;
  lab.ctx.systemPrompt.section({ name: PTC_ONLY, order: 0, text: () => `call ${++calls}` });
  await lab.probe();
  await lab.probe();
  return globalThis.__dshPerfPatchProbe;
}
