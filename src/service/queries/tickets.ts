import type { Selectable } from 'kysely';
import { oneLine } from '../../domain/markdown.ts';
import { openPull } from '../../domain/pulls.ts';
import { needsPerson, type Stage, stageOf } from '../../domain/stage.ts';
import type { Outcome, Ticket } from '../../domain/ticket.ts';
import type { Db } from '../../ledger/database.ts';
import type { Schema } from '../../ledger/schema.ts';
import { type Page, paged, type PageRequest } from './paging.ts';
import { isoTime } from './time.ts';

export interface TicketSummary {
  readonly id: string;
  readonly title: string;
  readonly stage: Stage;
  readonly outcome: Outcome | null;
  readonly needsPerson: boolean;
  /** The question, the reason for the hold, or the URL of the pull request to review. */
  readonly waitingFor: string | null;
  readonly requester: string;
  /** In US dollars, where the agent reports it. */
  readonly cost: number;
  readonly openedAt: string;
  readonly changedAt: string;
}

export const summaryColumns = ['body', 'opened_at', 'changed_at'] as const;

const urgency: readonly Stage[] = ['question', 'blocked', 'failed', 'review', 'working', 'queued', 'idle'];

/** Those that need a person first, and the oldest first within a stage. What they wait for is cut to a line. */
export async function openTickets(db: Db): Promise<TicketSummary[]> {
  const rows = await db
    .selectFrom('tickets')
    .select(summaryColumns)
    .where('outcome', 'is', null)
    .orderBy('number')
    .execute();
  return rows
    .map(summaryOf)
    .map((ticket) => ({ ...ticket, waitingFor: ticket.waitingFor && oneLine(ticket.waitingFor, 300) }))
    .sort((a, b) => urgency.indexOf(a.stage) - urgency.indexOf(b.stage));
}

export function endedTickets(db: Db, page: PageRequest, outcome?: Outcome): Promise<Page<TicketSummary>> {
  const tickets = db.selectFrom('tickets').select([...summaryColumns, 'number as position']);
  const ended = outcome ? tickets.where('outcome', '=', outcome) : tickets.where('stage', '=', 'ended');
  return paged(
    page,
    (before, limit) => ended.where('number', '<', before).orderBy('number', 'desc').limit(limit).execute(),
    (row) => summaryOf(row),
  );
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

export function summaryOf(
  row: Pick<Selectable<Schema['tickets']>, (typeof summaryColumns)[number]>,
): TicketSummary {
  const { id, title, outcome, requester, cost } = row.body;
  const stage = stageOf(row.body);
  return {
    id,
    title,
    stage,
    outcome,
    needsPerson: needsPerson(stage),
    waitingFor: needsPerson(stage) ? waitingFor(row.body) : null,
    requester: requester.login,
    cost,
    openedAt: isoTime(row.opened_at),
    changedAt: isoTime(row.changed_at),
  };
}

function waitingFor(ticket: Ticket): string | null {
  return ticket.question ?? ticket.hold?.reason ?? openPull(ticket)?.url ?? null;
}
