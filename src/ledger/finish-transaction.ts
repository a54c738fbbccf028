import type { TicketEvent } from '../domain/events.ts';
import { headline } from '../domain/headline.ts';
import { type Conditions, type Plan, planNextSteps } from '../domain/plan.ts';
import type { RepositoryKey } from '../domain/repository.ts';
import type { Signal, TicketSignal } from '../domain/signal.ts';
import { progressAfter } from '../domain/status/progress.ts';
import { statusCaption, ticketStatus } from '../domain/ticket-status.ts';
import { advanceBatches } from './advance-batches.ts';
import { followTicket } from './batch-members.ts';
import type { Db } from './database.ts';
import { readConditions } from './facts.ts';
import { grantSlots } from './grant-slots.ts';
import { changeProgress } from './progress.ts';
import { derivedColumns, readTicket, readRequestUrl } from './tickets.ts';
import type { LoadedTicket, Tx } from './transaction.ts';

/** The end of every transaction: stores the tickets that changed, grants the slots that came free, moves batches on, and signals. */
export async function finishTransaction(tx: Tx): Promise<void> {
  await storeChanges(tx);
  while (tx.changedBatches.size > 0) {
    await advanceBatches(tx);
    await storeChanges(tx);
  }
  for (const [index, signal] of tx.signals.entries()) tx.signals[index] = await withCaption(tx.db, signal);
}

async function storeChanges(tx: Tx): Promise<void> {
  const changed = [...tx.tickets.values()].filter(({ events }) => events.length > 0);
  if (changed.length === 0) return;
  const known = new Map<RepositoryKey, Conditions>();
  for (const loaded of changed) {
    const { repository } = loaded.current;
    const conditions = known.get(repository) ?? (await readConditions(tx, repository));
    known.set(repository, conditions);
    await store(tx, loaded, conditions);
    if (loaded.current.batch) await followTicket(tx, loaded.current);
    await changeProgress(tx, loaded.current.id, (progress) =>
      loaded.events.reduce((before, { event }) => progressAfter(before, event, loaded.current), progress),
    );
  }
  tx.tickets.clear();
  await grantSlots(tx);
  await storeChanges(tx);
}

async function store(
  tx: Tx,
  { stored, current, events }: LoadedTicket,
  conditions: Conditions,
): Promise<void> {
  const [before, after] = [planNextSteps(stored, conditions), planNextSteps(current, conditions)];
  const row = await tx.db
    .selectFrom('tickets')
    .select(['batch_out', 'due_at'])
    .where('id', '=', current.id)
    .executeTakeFirstOrThrow();
  const hasWorkflow = before.assignment !== null || after.assignment !== null;
  const notable = hasWorkflow ? notableEvents(events, before, after) : new Map<TicketSignal, Applied>();
  if (row.batch_out) notable.delete('message');
  for (const [group, { id, event }] of notable) {
    // The workflow reads every event from the ledger, so a signal that only wakes it adds nothing to another.
    const isWoken = tx.signals.some((signal) => signal.workflow === 'ticket' && signal.id === current.id);
    if (isWoken && (group === 'wake' || group === 'reported')) continue;
    const isLast = event.kind === 'assignmentEnded' && after.outcome;
    const notice = { id, headline: isLast ? `Ended as ${after.outcome}` : headline(event) };
    tx.signals.push({ workflow: 'ticket', id: current.id, name: signalName(event), notice });
  }
  await tx.db
    .updateTable('tickets')
    .set({
      ...derivedColumns(current),
      changed_at: before.stage === after.stage && events.every(isBookkeeping) ? undefined : tx.now,
      slot_since: stored.slot === current.slot ? undefined : tx.now,
      has_directory: current.slot === 'held' ? 1 : undefined,
      batch_out: notable.has('message') ? 1 : undefined,
      due_at: notable.size > 0 ? Math.min(row.due_at ?? tx.now, tx.now) : undefined,
    })
    .where('id', '=', current.id)
    .execute();
}

type Applied = LoadedTicket['events'][number];

/** Nobody would call these a change, so they leave the time that a ticket has waited as it is. */
const isBookkeeping = ({ event }: Applied): boolean =>
  ['unpaused', 'timePassed', 'interrupted', 'mergeConsidered', 'policyChanged', 'baseChanged'].includes(
    event.kind,
  );

const triggerSignals = {
  message: 'message',
  ci: 'ciResult',
  pull: 'pullChanged',
  conflict: 'conflict',
  thread: 'threadChanged',
} as const;

const signalName = (event: TicketEvent): TicketSignal =>
  event.kind === 'heard' ? triggerSignals[event.trigger.kind] : event.kind;

const signalGroups: Partial<Record<TicketEvent['kind'], TicketSignal>> = {
  heard: 'message',
  extended: 'message',
  stop: 'stop',
  retry: 'retry',
  approved: 'approved',
  policyChanged: 'policyChanged',
  reported: 'reported',
  replied: 'reported',
  reviewed: 'reported',
  checked: 'reported',
  published: 'reported',
  mergeConsidered: 'reported',
  interrupted: 'wake',
  slotGranted: 'wake',
  slotYielded: 'wake',
  runnerLost: 'wake',
  jobEnded: 'wake',
  unpaused: 'wake',
  dailyCapReached: 'wake',
  dailyCapLifted: 'wake',
  ticketCapReached: 'wake',
  batchBudgetReached: 'wake',
  modelAwaited: 'wake',
  modelWaitEnded: 'wake',
  repositoryLost: 'wake',
  repositoryBack: 'wake',
};

/** One signal of each group at most, for its first event. An assignment finds its own next step, so its routine steps need none. */
function notableEvents(events: readonly Applied[], before: Plan, after: Plan): Map<TicketSignal, Applied> {
  const notable = new Map<TicketSignal, Applied>();
  for (const applied of events) {
    const group = signalGroups[applied.event.kind];
    if (group && !notable.has(group)) notable.set(group, applied);
  }
  const last = events.at(-1);
  const moved =
    before.stage !== after.stage ||
    before.assignment !== after.assignment ||
    before.timer?.at !== after.timer?.at;
  if (notable.size === 0 && moved && last) notable.set('reported', last);
  return notable;
}

/** Any signal may be the one that starts a ticket's run, and only a start can set its Summary and Details. */
export async function withCaption(db: Db, signal: Signal): Promise<Signal> {
  if (signal.workflow !== 'ticket') return signal;
  const status = ticketStatus(await readTicket(db, signal.id), await readRequestUrl(db, signal.id));
  return { ...signal, caption: statusCaption(status) };
}
