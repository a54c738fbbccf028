import { continueAsNew } from '@temporalio/workflow';
import type { ThreadId } from '../domain/thread.ts';
import { control, local } from './activity-proxies.ts';
import { historyIsLong } from './history.ts';
import { WakeSignal } from './wake-signal.ts';

/** A signal is cheaper than a new run, and one that meets a run as it ends is held up. */
const linger = 3000;

/** Sends a thread's pending receipts, in order. */
export async function outbox(thread: ThreadId): Promise<void> {
  const wake = new WakeSignal();
  let expectsReply = false;
  while (!historyIsLong()) {
    wake.reset();
    const next = await local('Find the next receipt').nextReceipt(thread);
    if (next?.dueIn === 0) await control(next.summary).send(next.key);
    else if (next) await wake.wait(next.dueIn, `Wait, then: ${next.summary}`);
    else if (expectsReply) await wake.wait(linger, 'For the reply that follows');
    if (!next && !wake.hasRung) return;
    expectsReply = next?.isReaction ?? false;
  }
  await continueAsNew<typeof outbox>(thread);
}
