/** Requests to server/routes.js. */
import { t } from './words.js';

/**
 * @param {string} route
 * @param {unknown} [body] With one, the request is a POST.
 * @param {AbortSignal} [signal]
 */
export async function request(route, body, signal) {
  const post = { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
  const response = await fetch(`api/bridle/${route}`, { signal, ...(body === undefined ? {} : post) });
  if (response.ok) return response;
  const { error, reason } = response.status === 400 ? await response.json() : { error: `HTTP ${response.status}` };
  throw new Error(reason ? t(`refusal.${reason}`) : error);
}

/**
 * @param {Parameters<typeof request>} args
 * @returns {Promise<any>}
 */
export async function ask(...args) {
  return (await request(...args)).json();
}

/** @param {unknown} error */
export function causeOf(error) {
  return error instanceof Error ? error.message : String(error);
}
