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
import type { News, TicketView } from '../activities/tickets.ts';
import { code, oneLine } from '../domain/markdown.ts';
import type { Notice, TicketSignal } from '../domain/signal.ts';
import { local, narrated } from './calls.ts';
import { historyIsFull, historyIsLong } from './history.ts';
import { Staff } from './staff.ts';

const signals: TicketSignal[] = ['message', 'stop', 'retry', 'policyChanged', 'reported', 'wake'];

/** A ticket's life. It starts from the ledger, so one path serves a new ticket, a resumed one and a lost workflow. */
export async function ticket(id: string, unread: News[] = []): Promise<void> {
  const news = [...unread];
  function hear(item: News): void {
    if (!news.some((waiting) => waiting.id === item.id && waiting.name === item.name)) news.push(item);
  }
  for (const name of signals) {
    setHandler(defineSignal<[Partial<Notice>?]>(name), (notice) => hear(newsOf(name, notice)));
  }
  CancellationScope.current().cancelRequested.catch(() => hear(newsOf('stop', undefined)));
  await CancellationScope.nonCancellable(() => live(id, news));
}

async function live(id: string, news: News[]): Promise<void> {
  const staff = new Staff(id);
  let shown: TicketView | undefined;
  for (;;) {
    const next = news.shift();
    const view = await (next ? narrated(next.headline) : local('Look at the ledger')).catchUp(id, next);
    if (view.plan.stage !== shown?.plan.stage || view.requester !== shown.requester) show(view);
    shown = view;
    const { move, timer } = view.plan;
    await staff.follow(view.plan);
    if (staff.isDone && news.length === 0) return;
    if (move.kind === 'wait' ? historyIsLong() : historyIsFull())
      return continueAsNew<typeof ticket>(id, news);

    const woken = (): boolean => news.length > 0 || staff.hasLeft;
    if (!timer || woken()) await condition(woken);
    else await condition(woken, Math.max(1, timer.at - Date.now()), { summary: timer.purpose });
  }
}

/** A signal from Temporal's own CLI or UI may carry nothing, or anything. */
function newsOf(name: TicketSignal, notice: Partial<Notice> | undefined): News {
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
