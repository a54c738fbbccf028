import { continueAsNew, uuid4 } from '@temporalio/workflow';
import { polling } from './activity-proxies.ts';
import { historyIsLong } from './history.ts';

const tenMinutes = 600_000;

/** Keeps a source polled. It ends when the source is no longer set up. */
export async function source(name: string): Promise<void> {
  while (!historyIsLong()) {
    if (!(await polling('Poll for ten minutes').poll(name, uuid4(), tenMinutes))) return;
  }
  await continueAsNew<typeof source>(name);
}
