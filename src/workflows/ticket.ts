import { defineSearchAttributeKey } from '@temporalio/common';
import {
  CancellationScope,
  condition,
  continueAsNew,
  defineSignal,
  setCurrentDetails,
  setHandler,
  upsertSearchAttributes,
  uuid4,
} from '@temporalio/workflow';
import type { ReceivedSignal, TicketView } from '../app/turns/sync-ticket.ts';
import { code, oneLine } from '../domain/markdown.ts';
import type { Notice, TicketSignal } from '../domain/signal.ts';
import { local, narrated } from './activity-proxies.ts';
import { AssignmentSupervisor } from './assignment-supervisor.ts';
import { historyIsFull, historyIsLong } from './history.ts';

const signals: TicketSignal[] = ['message', 'stop', 'retry', 'policyChanged', 'reported', 'wake'];

/** A ticket's life. It starts from the ledger, so one path serves a new ticket, a resumed one and a lost workflow. */
export async function ticket(id: string, unread: ReceivedSignal[] = []): Promise<void> {
  const received = [...unread];
  function receive(item: ReceivedSignal): void {
    if (!received.some((waiting) => waiting.id === item.id && waiting.name === item.name))
      received.push(item);
  }
  for (const name of signals) {
    setHandler(defineSignal<[Partial<Notice>?]>(name), (notice) => receive(toReceivedSignal(name, notice)));
  }
  CancellationScope.current().cancelRequested.catch(() => receive(toReceivedSignal('stop', undefined)));
  await CancellationScope.nonCancellable(() => live(id, received));
}

async function live(id: string, received: ReceivedSignal[]): Promise<void> {
  const supervisor = new AssignmentSupervisor(id);
  let shown: TicketView | undefined;
  for (;;) {
    const next = received.shift();
    const view = await (next ? narrated(next.headline) : local('Look at the ledger')).syncTicket(id, next);
    if (view.plan.stage !== shown?.plan.stage || view.requester !== shown.requester) show(view);
    shown = view;
    const { move, timer } = view.plan;
    await supervisor.follow(view.plan);
    if (supervisor.isDone && received.length === 0) return;
    if (move.kind === 'wait' ? historyIsLong() : historyIsFull())
      return continueAsNew<typeof ticket>(id, received);

    const woken = (): boolean => received.length > 0 || supervisor.hasLeft;
    if (!timer || woken()) await condition(woken);
    else await condition(woken, Math.max(1, timer.at - Date.now()), { summary: timer.purpose });
  }
}

/** A signal from Temporal's own CLI or UI may carry nothing, or anything. */
function toReceivedSignal(name: TicketSignal, notice: Partial<Notice> | undefined): ReceivedSignal {
  const { id, headline } = notice ?? {};
  return {
    name,
    id: typeof id === 'string' ? id : `${name}/${uuid4()}`,
    headline: typeof headline === 'string' ? oneLine(headline, 120) : `Signalled by hand: ${name}`,
  };
}

function show({ title, requester, thread, plan }: TicketView): void {
  const values = {
    StewardStage: plan.stage,
    StewardOutcome: plan.outcome,
    StewardRequester: requester,
    StewardThread: thread,
  };
  upsertSearchAttributes(
    Object.entries(values).map(([name, value]) => ({
      key: defineSearchAttributeKey(name, 'KEYWORD'),
      value,
    })),
  );
  // The UI renders this as Markdown.
  setCurrentDetails(`${code(title)} is ${plan.outcome ?? plan.stage}.`);
}
