import { continueAsNew, sleep } from '@temporalio/workflow';
import { control } from './calls.ts';
import { forgetPreviousRun, historyIsLong } from './history.ts';

/** Makes up for signals that were lost and workflows that are gone, by signalling what the ledger shows overdue. */
export async function sweep(interval: number): Promise<void> {
  await forgetPreviousRun();
  while (!historyIsLong()) {
    await control('Signal overdue work').sweep();
    await sleep(interval);
  }
  await continueAsNew<typeof sweep>(interval);
}
