import { condition, continueAsNew, defineSignal, setHandler, sleep, uuid4 } from '@temporalio/workflow';
import { control } from './calls.ts';
import { forgetPreviousRun, historyIsLong } from './history.ts';

const ring = defineSignal<[string]>('ring');

/** Polls a source on a timer, and at once when it rings. It ends when the source is no longer set up. */
export async function source(name: string, unread: string[] = [], routineAt = 0): Promise<void> {
  const hints = new Set(unread);
  setHandler(ring, (hint) => void hints.add(hint));
  await forgetPreviousRun();

  let lastWasRung = false;
  while (!historyIsLong()) {
    const routineIn = routineAt - Date.now();
    if (routineIn > 0) await condition(() => hints.size > 0, routineIn, { summary: 'Until the next poll' });
    // Rings go first, but never twice ahead of a routine poll that is due.
    const rung: string[] = lastWasRung && Date.now() >= routineAt ? [] : [...hints];
    for (const hint of rung) hints.delete(hint);
    lastWasRung = rung.length > 0;

    const polled = await control(lastWasRung ? 'Read what rang' : 'Poll').poll(name, uuid4(), rung);
    if (!polled) return;
    if (polled.failed) {
      for (const hint of rung) hints.add(hint);
      await sleep(polled.wait, { summary: 'Back off' });
    } else if (!lastWasRung || polled.wait === 0) {
      routineAt = Date.now() + polled.wait;
    }
  }
  await continueAsNew<typeof source>(name, [...hints], routineAt);
}
