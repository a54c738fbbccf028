import { defineSearchAttributeKey, WorkflowExecutionAlreadyStartedError } from '@temporalio/common';
import {
  CancellationScope,
  type ChildWorkflowHandle,
  condition,
  continueAsNew,
  defineQuery,
  defineSignal,
  setCurrentDetails,
  setDefaultSignalHandler,
  setHandler,
  sleep,
  startChild,
  upsertSearchAttributes,
  uuid4,
} from '@temporalio/workflow';
import type { ReceivedSignal, TicketView } from '../app/turns/sync-ticket.ts';
import { oneLine } from '../domain/markdown.ts';
import type { Plan } from '../domain/plan.ts';
import { currentDetails, type TicketStatus } from '../domain/ticket-status.ts';
import { workflowIds } from '../domain/workflow-ids.ts';
import { brief, local } from './activity-proxies.ts';
import { assignment, handOver, stepChanged } from './assignment.ts';
import { historyIsFull, historyIsLong } from './history.ts';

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
  for (const name of ['stop', 'retry']) {
    setHandler(
      defineSignal<[unknown?]>(name),
      (notice) => void received.push(toReceivedSignal(name, notice)),
    );
  }
  // The others only say to look at the ledger, so one look serves any number of them.
  setDefaultSignalHandler((name, notice) => {
    if (received.length === 0) received.push(toReceivedSignal(name, notice));
  });
  CancellationScope.current().cancelRequested.catch(() => received.push(toReceivedSignal('stop', undefined)));
  return CancellationScope.nonCancellable(() => followLedger(id, received, told));
}

async function followLedger(
  id: string,
  received: ReceivedSignal[],
  told: number | null,
): Promise<TicketStatus> {
  const supervisor = new AssignmentSupervisor(id);
  let shown: TicketView | undefined;
  const toldEvents = new Set<string | undefined>();
  let noted: Promise<unknown> = Promise.resolve();
  setHandler(statusQuery, () => shown?.status, {
    description: 'The stage or outcome, and what the ticket waits for',
  });

  for (;;) {
    // The look at the ledger is the row of the event that was signalled. Each other event gets a note,
    // and an acceptance is told as the request and its mandate.
    const batch = received.splice(0);
    const label = batch.find(({ id, name }) => !toldEvents.has(id) && name !== 'accepted')?.headline;
    const view = await (label ? brief(label) : local('Look at the ledger')).syncTicket(id, batch, told);
    const { status, story, plan } = view;
    show(view, shown);
    shown = view;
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
function toReceivedSignal(name: string, notice: unknown): ReceivedSignal {
  const { id, headline }: { id?: unknown; headline?: unknown } = notice ?? {};
  return {
    name,
    id: typeof id === 'string' ? id : `${name}/${uuid4()}`,
    headline: oneLine(typeof headline === 'string' ? headline : `Signalled by hand: ${name}`, 120),
  };
}

async function waitUntil(woken: () => boolean, { status, plan: { timer } }: TicketView): Promise<void> {
  const summary = [status.waiting, timer?.purpose].filter(Boolean).join(' · ');
  if (!summary || woken()) await condition(woken);
  else await condition(woken, timer ? Math.max(1, timer.at - Date.now()) : longestWait, { summary });
}

function show({ status, thread, repository }: TicketView, shown: TicketView | undefined): void {
  setCurrentDetails(currentDetails(status));
  const isAsShown = status.stage === shown?.status.stage && status.requester === shown.status.requester;
  if (isAsShown && repository === shown.repository) return;
  const values = {
    StewardStage: status.stage,
    StewardOutcome: status.outcome,
    StewardRequester: status.requester,
    StewardThread: thread,
    ...(repository && { StewardRepository: repository }),
  };
  upsertSearchAttributes(
    Object.entries(values).map(([name, value]) => ({
      key: defineSearchAttributeKey(name, 'KEYWORD'),
      value,
    })),
  );
}

/**
 * A ticket's one child workflow. It starts with its first step, so a queued ticket has none. If the ledger still wants
 * an assignment that has left, it is started again.
 */
class AssignmentSupervisor {
  readonly #ticket: string;
  #child: ChildWorkflowHandle<typeof assignment> | undefined;
  #hasLeft = false;
  #isWanted = true;
  #waitsAt: number | undefined;

  constructor(ticket: string) {
    this.#ticket = ticket;
  }

  /** The child has ended since the ticket last followed a plan. */
  get hasLeft(): boolean {
    return this.#hasLeft;
  }

  get isDone(): boolean {
    return !this.#isWanted && !this.#child;
  }

  /** The child needs no signal for what it did itself, nor to go on waiting. */
  async follow({ assignment: number, move: step }: Plan, isOwnWork: boolean): Promise<void> {
    const stillWaits = step.kind === 'wait' && this.#waitsAt === step.epoch;
    const isKnown = stillWaits || (isOwnWork && !step.turn?.steer);
    this.#waitsAt = step.kind === 'wait' ? step.epoch : undefined;
    this.#hasLeft = false;
    this.#isWanted = number !== null;
    if (number === null) return;
    // A signal fails only if the child has just ended, which its result will say.
    if (this.#child && !isKnown) await this.#child.signal(stepChanged, step).catch(() => undefined);
    else if (!this.#child && step.kind !== 'wait') await this.#start(number);
  }

  /** Lets the child end by itself. Temporal would terminate it when the ticket continues as new. */
  async handOver(): Promise<void> {
    await this.#child?.signal(handOver).catch(() => undefined);
    await condition(() => !this.#child, '1m', { summary: 'Until the assignment has handed over' });
  }

  async #start(number: number): Promise<void> {
    const left = (): void => {
      this.#child = undefined;
      this.#hasLeft = true;
    };
    try {
      this.#child = await startChild(assignment, {
        workflowId: workflowIds.assignment(this.#ticket, number),
        args: [this.#ticket, number],
        staticSummary: `Assignment ${number}`,
      });
      this.#child.result().then(left, left);
    } catch (error) {
      if (!(error instanceof WorkflowExecutionAlreadyStartedError)) throw error;
      await sleep(500, { summary: "Until the previous run's assignment is terminated" });
      left();
    }
  }
}
