/** What `/bridle` and the host's page show. service.d.ts describes it. */
import { acceleratorStatus } from '../perf/status.js';
import { globProblems } from './globs.js';
import { Journal } from './journal.js';
import { Withheld } from './withheld.js';

/** @import { Governor } from './governor.js' */
/** @import { BridleService, Budget, Snapshot } from './service.js' */
/** @import { Context, Standing } from './types.js' */
/** @typedef {{budgets: Budget[], standing: Standing, records: Record<string, string>}} Figures */

/**
 * @param {Context} ctx
 * @param {Governor} governor
 * @returns {BridleService}
 */
export function serviceOf(ctx, governor) {
  return {
    snapshot: (id) => snapshotOf(ctx, governor, id),
    config: () => governor.config,
    check: async (config) => (await governor.engine.request({ type: 'Check', config })) ?? null,
  };
}

/**
 * @param {Context} ctx
 * @param {Governor} governor
 * @param {string} [id]
 * @returns {Promise<Snapshot>}
 */
export async function snapshotOf(ctx, governor, id = '') {
  await governor.find(id)?.opening;
  const isDown = governor.engine.health().state === 'down';
  /** @type {Figures | undefined} */
  const figures = isDown ? undefined : await governor.engine.request({ type: 'Status', agent: id });
  const tally = governor.find(id);
  const { journal, withheld } = tally ? { journal: tally.tree.journal, withheld: tally.withheld } : stored(figures);
  const totals = figures?.standing.totals ?? tally?.tree.totals;
  const used = Object.fromEntries(figures?.budgets.map((budget) => [budget.key, budget.used]) ?? []);
  const isTop = tally?.isTop ?? true;
  const members = tally ? governor.treeOf(tally) : [];
  return structuredClone({
    mode: governor.settings.observe ? 'observe' : 'enforce',
    policy: governor.settings.policy,
    paused: totals?.paused ?? false,
    currency: totals?.currency[0] ?? 'USD',
    turnStarted: Math.round(1000 * (totals?.started ?? 0)),
    cost: figures ? { turn: used.maxCostPerTurn, session: used.maxCostPerSession, day: used.maxCostPerDay } : null,
    budgets: figures?.budgets.map(({ key, used, limit }) => ({ key, used, limit })) ?? [],
    verdicts: journal.verdicts,
    stops: isTop ? journal.stops : [],
    stop: isTop ? journal.stop : null,
    holds: members.flatMap((member) => (member.hold ? [{ agent: member.id, ...member.hold }] : [])),
    withheld: withheld.messages.length,
    engine: governor.engine.health(),
    problems: [...governor.problems, ...globProblems(ctx, governor.config, ctx.get('agents')?.get(id))],
    accelerator: acceleratorStatus(),
  });
}

/** @param {Figures | undefined} figures */
function stored(figures) {
  const [journal, withheld] = [new Journal(() => {}), new Withheld(() => {})];
  for (const part of [journal, withheld]) part.takeUp(figures?.records ?? {});
  return { journal, withheld };
}
