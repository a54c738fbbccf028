import type { Selectable } from 'kysely';
import { oneLine } from '../../domain/markdown.ts';
import { openPull } from '../../domain/pulls.ts';
import { needsPerson, type Stage, stageOf } from '../../domain/stage.ts';
import type { Outcome, Ticket } from '../../domain/ticket.ts';
import { isoTime } from '../../domain/time.ts';
import type { Db } from '../../ledger/database.ts';
import type { Schema } from '../../ledger/schema.ts';
import { ticketNamed } from './naming.ts';
import { type Page, paged, type PageRequest } from './paging.ts';
import { matching } from './search.ts';

export interface TicketSummary {
  readonly id: string;
  readonly title: string;
  readonly stage: Stage;
  readonly outcome: Outcome | null;
  readonly needsPerson: boolean;
  /** The question, the reason for the hold, or the URL of the pull request to review. */
  readonly waitingFor: string | null;
  readonly requester: string;
  /** Where its directory and session are. Null until its first slot. */
  readonly runner: string | null;
  /** In US dollars, where the agent reports it. */
  readonly cost: number;
  readonly openedAt: string;
  readonly changedAt: string;
}

export const summaryColumns = ['body', 'opened_at', 'changed_at'] as const;

/** The most urgent first. */
export const openStages: readonly Stage[] = [
  'question',
  'blocked',
  'failed',
  'review',
  'working',
  'queued',
  'idle',
];
export const outcomes: readonly Outcome[] = ['merged', 'completed', 'closed', 'dropped', 'stopped'];

/** Those that need a person first, and the oldest first within a stage. What they wait for is cut to a line. */
export async function openTickets(db: Db, mostPerStage = Number.MAX_SAFE_INTEGER): Promise<TicketSummary[]> {
  const open = db.selectFrom('tickets').select(summaryColumns).where('outcome', 'is', null).orderBy('number');
  const stages = openStages.map((stage) => open.where('stage', '=', stage).limit(mostPerStage).execute());
  return (await Promise.all(stages)).flat().map(lineOf);
}

export function endedTickets(db: Db, page: PageRequest, outcome?: Outcome): Promise<Page<TicketSummary>> {
  return ticketsOf(db, page, outcome ? { outcome } : { stage: 'ended' });
}

export async function ticketSummary(db: Db, name: string): Promise<TicketSummary> {
  const { id } = await ticketNamed(db, name);
  return summaryOf(
    await db.selectFrom('tickets').select(summaryColumns).where('id', '=', id).executeTakeFirstOrThrow(),
  );
}

/** `words` are a ticket's id, or parts of its title. */
export function ticketsOf(
  db: Db,
  page: PageRequest,
  { stage, outcome, words }: { stage?: Stage; outcome?: Outcome; words?: string },
): Promise<Page<TicketSummary>> {
  let tickets = db.selectFrom('tickets').select([...summaryColumns, 'number as position']);
  if (outcome) tickets = tickets.where('outcome', '=', outcome);
  if (stage) tickets = tickets.where('stage', '=', stage);
  if (words) tickets = tickets.where(matching(words));
  // This lets the index pass over the ended ones.
  if (stage && stage !== 'ended') tickets = tickets.where('outcome', 'is', null);
  return paged(
    page,
    (before, limit) => tickets.where('number', '<', before).orderBy('number', 'desc').limit(limit).execute(),
    (row) => lineOf(row),
  );
}

/** Of the open tickets, for each of `openStages`. */
export async function stageCounts(db: Db): Promise<{ stage: Stage; count: number }[]> {
  const rows = await db
    .selectFrom('tickets')
    .select((eb) => ['stage', eb.fn.countAll<number>().as('count')])
    .where('outcome', 'is', null)
    .groupBy('stage')
    .execute();
  return openStages.map((stage) => rows.find((row) => row.stage === stage) ?? { stage, count: 0 });
}

/** Counts index entries, so unlike the rest it slows as tickets end. `statusOf` leaves it out for that reason. */
export async function outcomeCounts(db: Db): Promise<Record<Outcome, number>> {
  const rows = await db
    .selectFrom('tickets')
    .select((eb) => ['outcome', eb.fn.countAll<number>().as('count')])
    .where('outcome', 'is not', null)
    .groupBy('outcome')
    .execute();
  const counts = { merged: 0, completed: 0, closed: 0, dropped: 0, stopped: 0 };
  for (const { outcome, count } of rows) if (outcome) counts[outcome] = count;
  return counts;
}

type SummaryRow = Pick<Selectable<Schema['tickets']>, (typeof summaryColumns)[number]>;

const lineOf = (row: SummaryRow): TicketSummary => asListed(summaryOf(row));

/** With what it waits for cut to a line. */
export function asListed(ticket: TicketSummary): TicketSummary {
  return { ...ticket, waitingFor: ticket.waitingFor && oneLine(ticket.waitingFor, 300) };
}

export function summaryOf(row: SummaryRow): TicketSummary {
  const { id, title, outcome, requester, runner, cost } = row.body;
  const stage = stageOf(row.body);
  return {
    id,
    title,
    stage,
    outcome,
    needsPerson: needsPerson(stage),
    waitingFor: needsPerson(stage) ? waitingFor(row.body) : null,
    requester: requester.login,
    runner,
    cost,
    openedAt: isoTime(row.opened_at),
    changedAt: isoTime(row.changed_at),
  };
}

function waitingFor(ticket: Ticket): string | null {
  return ticket.question ?? ticket.hold?.reason ?? openPull(ticket)?.url ?? null;
}
