/** The row `bridle-web`: serves our part of the host's page. In a profile with no page it loads nothing more. */
import { log } from '../log.js';

export const name = 'bridle-web';

/** @param {import('../governor/types.js').Context} ctx */
export function apply(ctx) {
  ctx.inject(['connection'], async (/** @type {import('../governor/types.js').Context} */ inner) => {
    try {
      (await import('./server/routes.js')).serve(inner);
    } catch (error) {
      log(`bridle-web did not start, so the page shows nothing of dsh-bridle: ${error}`);
    }
  });
}
