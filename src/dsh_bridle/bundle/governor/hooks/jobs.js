/** What the host knows of its background jobs. Host 0.1.5 has no `jobs.events`, and takes an agent for its id. */

/** @import { Context, Execution } from '../types.js' */
/** @typedef {{id: string, status: string}} Job */

const JOB_ID = /^[a-z][\w-]{0,40}-\d{1,10}$/;

/**
 * @param {Context} ctx
 * @param {Execution} exec
 * @returns {Job | undefined}
 */
export function jobNamedIn(ctx, { agent, arguments: args }) {
  if (typeof args !== 'object' || args === null) return undefined;
  const id = Object.values(args).find((value) => typeof value === 'string' && JOB_ID.test(value));
  const jobs = id && ctx.get('jobs');
  try {
    return jobs?.get(id, jobs.events ? agent?.id : agent);
  } catch {
    return undefined; // It is no job of this agent.
  }
}

/** @param {Job} job */
export function isRunning({ status }) {
  return status === 'running' || status === 'stopping';
}

/**
 * A command in the foreground is a job too. It counts as awaited, since its call was waiting for it.
 * @param {Context} ctx
 * @param {(owner: string | undefined, id: string, awaited: boolean) => void} listener
 */
export function onJobEnd(ctx, listener) {
  ctx.inject(['jobs'], (/** @type {Context} */ { jobs }) => {
    if (!jobs.events) return void jobs.onJobDone((/** @type {any} */ job) => listener(job.ownerSession, job.id, false));
    jobs.events.subscribe({ owners: 'all' }, (/** @type {any} */ { type, job, awaited }) => {
      if (type === 'settled') listener(job.owner, job.id, awaited);
    });
  });
}
