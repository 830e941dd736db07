/**
 * Stop waiting for the engine when the user cancels.
 * @template T
 * @param {Promise<T>} answer One that never rejects.
 * @param {AbortSignal | undefined} signal
 * @returns {Promise<T | null>}
 */
export function unlessCancelled(answer, signal) {
  if (signal?.aborted) return Promise.resolve(null);
  return new Promise((resolve) => {
    const cancel = () => resolve(null);
    signal?.addEventListener('abort', cancel, { once: true });
    answer.then((value) => {
      signal?.removeEventListener('abort', cancel);
      resolve(value);
    });
  });
}
