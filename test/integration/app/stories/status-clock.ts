import { updateStatusComments } from '../../../../src/app/status/update-comments.ts';
import type { AppContext } from '../../../../src/app/context.ts';

/** Plays the service's rounds of status edits, on a clock that the story moves. */
export function statusClock(app: () => AppContext) {
  let ahead = 0;
  /** Lets so many seconds pass, and runs a round. */
  return (seconds = 5) => {
    ahead += seconds * 1000;
    return updateStatusComments(app(), () => Date.now() + ahead);
  };
}
