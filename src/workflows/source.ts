import { condition, continueAsNew, defineSignal, setHandler, sleep, uuid4 } from '@temporalio/workflow';
import { control } from './activity-proxies.ts';
import { forgetPreviousRun, historyIsLong } from './history.ts';

/** The ledger has a hint of where to look. */
const ring = defineSignal('ring');

/** Polls a source on a timer, and at once when it rings. It ends when the source is no longer set up. */
export async function source(name: string, routineAt = 0, hadRung = false): Promise<void> {
  let hasRung = hadRung;
  setHandler(ring, () => void (hasRung = true));
  await forgetPreviousRun();

  let readsHints = false;
  while (!historyIsLong()) {
    const routineIn = routineAt - Date.now();
    if (routineIn > 0) await condition(() => hasRung, routineIn, { summary: 'Until the next poll' });
    // Alternate reads of hints with due polls, so that a flood of webhooks cannot starve polling.
    readsHints = hasRung && !(readsHints && Date.now() >= routineAt);
    hasRung = false;

    const polled = await control(readsHints ? 'Read what rang' : 'Poll').poll(name, uuid4(), readsHints);
    if (!polled) return;
    hasRung ||= polled.hasHints;
    if (polled.failed) await sleep(polled.wait, { summary: 'Back off' });
    else if (!readsHints || polled.wait === 0) routineAt = Date.now() + polled.wait;
  }
  await continueAsNew<typeof source>(name, routineAt, hasRung);
}
