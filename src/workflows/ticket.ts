import { defineSearchAttributeKey } from '@temporalio/common';
import {
  CancellationScope,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  setCurrentDetails,
  setHandler,
  upsertSearchAttributes,
  uuid4,
} from '@temporalio/workflow';
import type { ReceivedSignal, TicketView } from '../app/turns/sync-ticket.ts';
import { oneLine } from '../domain/markdown.ts';
import type { Notice, TicketSignal } from '../domain/signal.ts';
import { currentDetails, type TicketStatus } from '../domain/ticket-status.ts';
import { brief, local } from './activity-proxies.ts';
import { AssignmentSupervisor } from './assignment-supervisor.ts';
import { historyIsFull, historyIsLong } from './history.ts';

const signals: TicketSignal[] = ['message', 'stop', 'retry', 'policyChanged', 'reported', 'wake'];
const statusQuery = defineQuery<TicketStatus | undefined>('status');
/** A wait with no deadline has a timer too, since that is what the UI draws as a labelled bar. */
const longestWait = 30 * 24 * 3_600_000;

/**
 * A ticket's life. It starts from the ledger, so one path serves a new ticket, a resumed one and a lost workflow.
 * A run that continues as new passes on its unread signals, and how far it has told the story.
 */
export async function ticket(
  id: string,
  unread: ReceivedSignal[] = [],
  told: number | null = null,
): Promise<TicketStatus> {
  const received = [...unread];
  for (const name of signals) {
    setHandler(defineSignal<[Partial<Notice>?]>(name), (notice) => {
      // The others only say to look at the ledger, so one look serves any number of them.
      if (name === 'stop' || name === 'retry' || received.length === 0)
        received.push(toReceivedSignal(name, notice));
    });
  }
  CancellationScope.current().cancelRequested.catch(() => received.push(toReceivedSignal('stop', undefined)));
  return CancellationScope.nonCancellable(() => followLedger(id, received, told));
}

async function followLedger(
  id: string,
  received: ReceivedSignal[],
  told: number | null,
): Promise<TicketStatus> {
  const supervisor = new AssignmentSupervisor(id);
  let shown: TicketStatus | undefined;
  const toldEvents = new Set<string | undefined>();
  let noted: Promise<unknown> = Promise.resolve();
  setHandler(statusQuery, () => shown, {
    description: 'The stage or outcome, and what the ticket waits for',
  });

  for (;;) {
    // The look at the ledger is the row of the event that was signalled. Each other event gets a note.
    const batch = received.splice(0);
    const label = batch.find((signal) => !toldEvents.has(signal.id))?.headline;
    const view = await (label ? brief(label) : local('Look at the ledger')).syncTicket(id, batch, told);
    const { status, story, plan } = view;
    show(view, shown);
    shown = status;
    told = story.position;
    for (const row of story.rows) toldEvents.add(row.event);
    const labelled = story.rows.find((row) => row.headline === label);
    // Only the end of the run waits for these, so they never delay a stop.
    const notes = story.rows.filter((row) => row !== labelled).map((row) => brief(row.headline).note(row));
    noted = Promise.allSettled([noted, ...notes]).then(() => undefined);
    await supervisor.follow(plan, story.isOwnWork);

    if (plan.assignment === null) {
      await condition(() => supervisor.isDone || received.length > 0);
      await noted;
      if (received.length === 0) return status;
    } else if (plan.move.kind === 'wait' ? historyIsLong() : historyIsFull()) {
      await Promise.all([noted, supervisor.handOver()]);
      return continueAsNew<typeof ticket>(id, received, told);
    }
    await waitUntil(() => received.length > 0 || supervisor.hasLeft, view);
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

async function waitUntil(woken: () => boolean, { status, plan: { timer } }: TicketView): Promise<void> {
  const summary = [status.waiting, timer?.purpose].filter(Boolean).join(' · ');
  if (!summary || woken()) await condition(woken);
  else await condition(woken, timer ? Math.max(1, timer.at - Date.now()) : longestWait, { summary });
}

function show({ status, thread }: TicketView, shown: TicketStatus | undefined): void {
  setCurrentDetails(currentDetails(status));
  if (status.stage === shown?.stage && status.requester === shown.requester) return;
  const values = {
    StewardStage: status.stage,
    StewardOutcome: status.outcome,
    StewardRequester: status.requester,
    StewardThread: thread,
  };
  upsertSearchAttributes(
    Object.entries(values).map(([name, value]) => ({
      key: defineSearchAttributeKey(name, 'KEYWORD'),
      value,
    })),
  );
}
