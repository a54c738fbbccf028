import { CancellationScope, continueAsNew } from '@temporalio/workflow';
import type { ThreadId } from '../domain/thread.ts';
import { brief, local, router } from './activity-proxies.ts';
import { historyIsFull, historyIsLong } from './history.ts';
import { WakeSignal } from './wake-signal.ts';

const hour = 3_600_000;

/** Gives each trigger of a thread its disposition. Commands and follow-ups never wait for the Eval beside them. */
export async function thread(id: ThreadId): Promise<void> {
  const wake = new WakeSignal();
  let judging: { readonly eval: number; readonly scope: CancellationScope } | undefined;

  function judge(evalId: number, summary: string): void {
    const scope = new CancellationScope();
    judging = { eval: evalId, scope };
    // However it ends, the ledger says what is still owed.
    const ended = (): void => {
      judging = undefined;
      wake.ring();
    };
    scope.run(() => router(summary).judge(evalId)).then(ended, ended);
  }

  while (!(judging ? historyIsFull() : historyIsLong())) {
    wake.reset();
    const running = judging;
    const { dueIn, next } =
      (await local('Route new triggers').routeKnown(id)) ??
      (await brief('Look up the senders, and route').route(id));
    if (running && running.eval !== next?.eval) running.scope.cancel();
    if (!running && next) judge(next.eval, next.summary);

    if (dueIn !== null) await wake.wait(dueIn, 'Until a sender can be looked up again');
    else if (judging) await wake.wait(hour, 'Until the Eval ends');
    else if (!wake.hasRung) return;
  }
  await continueAsNew<typeof thread>(id);
}
