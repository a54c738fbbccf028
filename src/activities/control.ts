// The activities of control's own task queue. Each binds one use case to Temporal.
import { activityInfo, cancellationSignal } from '@temporalio/activity';
import { Standings } from '../app/access/standings.ts';
import type { AppContext } from '../app/context.ts';
import { nextReceipt, type NextReceipt, type SendOutcome, sendReceipt } from '../app/outbox/send-reply.ts';
import { inspectDelivery, publishDelivery } from '../app/publishing/deliver.ts';
import { considerMerge } from '../app/publishing/merge.ts';
import { withDeliveryProblem } from '../app/publishing/permits.ts';
import type { StoryRow } from '../app/queries/story.ts';
import type { PollPeriod } from '../app/triage/poll-loop.ts';
import { PollLoops } from '../app/triage/poll-loops.ts';
import { answerTemporal } from '../app/schedules/answer-temporal.ts';
import { routeKnownSenders, routeThread, type ThreadAgenda } from '../app/triage/route-thread.ts';
import {
  type ReceivedSignal,
  recordStep,
  syncTicket,
  takeOverTicket,
  type TicketView,
} from '../app/turns/sync-ticket.ts';
import type { StepResult } from '../domain/events.ts';
import type { AssignmentStep } from '../domain/plan.ts';
import type { CronTiming } from '../domain/schedule.ts';
import type { ThreadId } from '../domain/thread.ts';
import type { TurnId } from '../runner/control-api.ts';

/** Gives nothing when the ticket has moved on. */
type StepActivity = (step: TurnId) => Promise<StepResult | undefined>;

export interface ControlActivities {
  /** Polls for `length` milliseconds. */
  poll(source: string, key: string, length: number): Promise<PollPeriod | undefined>;
  fire(schedule: string, timing: CronTiming, at: number): Promise<string>;
  route(thread: ThreadId): Promise<ThreadAgenda>;
  /** The same with the ledger alone. Gives nothing if a source must be asked who a sender is. */
  routeKnown(thread: ThreadId): Promise<ThreadAgenda | undefined>;
  syncTicket(ticket: string, signals: readonly ReceivedSignal[], told: number | null): Promise<TicketView>;
  /** Exists to be a row of the timeline, where only an activity has a label and a text to open. */
  note(row: StoryRow): Promise<string>;
  takeOver(ticket: string, assignment: number): Promise<AssignmentStep | null>;
  record(ticket: string, assignment: number, result: StepResult | undefined): Promise<AssignmentStep | null>;
  readonly inspect: StepActivity;
  readonly publish: StepActivity;
  readonly merge: StepActivity;
  nextReceipt(thread: ThreadId): Promise<NextReceipt | undefined>;
  send(key: string): Promise<SendOutcome>;
}

export function controlActivities(app: AppContext, loops: PollLoops = new PollLoops(app)): ControlActivities {
  const standings = new Standings(app);
  const stepOf =
    (useCase: typeof considerMerge): StepActivity =>
    (step) => {
      const { attempt } = activityInfo();
      return withDeliveryProblem(app, step.ticket, attempt, async () =>
        useCase(await app.repositories.ofTicket(step.ticket), step, attempt),
      );
    };
  return {
    poll: (source, key, length) => loops.poll(source, { key, length, signal: cancellationSignal() }),
    fire: (schedule, timing, at) => answerTemporal(app, schedule, timing, at),
    route: (thread) => routeThread(app, standings, thread),
    routeKnown: (thread) => routeKnownSenders(app, standings, thread),
    syncTicket: (ticket, signals, told) => syncTicket(app, ticket, signals, told),
    note: ({ headline }) => Promise.resolve(headline),
    takeOver: (ticket, assignment) => takeOverTicket(app, ticket, assignment),
    record: (ticket, assignment, result) => recordStep(app, ticket, assignment, result),
    inspect: stepOf(inspectDelivery),
    publish: stepOf(publishDelivery),
    merge: stepOf(considerMerge),
    nextReceipt: (thread) => nextReceipt(app, thread),
    send: (key) => sendReceipt(app, key),
  };
}
