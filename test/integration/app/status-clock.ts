import type { AppContext } from '../../../src/app/context.ts';
import { updateStatusComments } from '../../../src/app/status/update-comments.ts';

/** Plays the service's rounds of status edits. Each call lets so many seconds pass, and runs one. */
export function statusClock(app: () => AppContext) {
  let ahead = 0;
  function pass(seconds = 5) {
    ahead += seconds * 1000;
    return updateStatusComments(app(), () => Date.now() + ahead);
  }
  return Object.assign(pass, { reset: () => void (ahead = 0) });
}
