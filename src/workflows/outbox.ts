import { continueAsNew } from '@temporalio/workflow';
import type { ThreadId } from '../domain/thread.ts';
import { control, local } from './calls.ts';
import { Doorbell } from './doorbell.ts';
import { historyIsLong } from './history.ts';

/** Sends a thread's pending receipts, in order. */
export async function outbox(thread: ThreadId): Promise<void> {
  const doorbell = new Doorbell();
  while (!historyIsLong()) {
    doorbell.reset();
    const next = await local('Find the next receipt').nextReceipt(thread);
    if (next?.dueIn === 0) await control(next.summary).send(next.key);
    else if (next) await doorbell.wait(next.dueIn, `Wait, then: ${next.summary}`);
    else if (!(await doorbell.ringsSoon())) return;
  }
  await continueAsNew<typeof outbox>(thread);
}
