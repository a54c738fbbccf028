import { describeApproval, pendingPlan } from '../../domain/approval.ts';
import { oneLine } from '../../domain/markdown.ts';
import { openPull } from '../../domain/pulls.ts';
import { needsPerson, type Stage, stageOf } from '../../domain/stage.ts';
import type { Outcome, Ticket } from '../../domain/ticket.ts';
import { isoTime } from '../../domain/time.ts';
import type { Usage } from '../../domain/usage.ts';
import type { Db } from '../../ledger/database.ts';
import { countOpenByStage } from '../../ledger/ticket-counts.ts';
import {
  openTicketsAt,
  readTicketRow,
  type TicketFilter,
  type TicketRow,
  ticketsBefore,
} from '../../ledger/ticket-lists.ts';
import { readAccountUsage, readAccountUsages } from '../../ledger/usage.ts';
import { ticketNamed } from './find-by-name.ts';
import { type Page, paged, type PageRequest } from './paging.ts';
import { Refusal } from './refusal.ts';
import { type RepositoryFilter, type RepositoryLabels, repositoryLabels } from './repositories.ts';

export interface TicketSummary extends Usage {
  readonly id: string;
  readonly repository: string;
  readonly batch?: string;
  readonly title: string;
  readonly stage: Stage;
  readonly outcome: Outcome | null;
  readonly needsPerson: boolean;
  /** The question, the reason for the hold or the wait, or the URL of the pull request to review. */
  readonly waitingFor: string | null;
  /** The number of the plan that waits for an approval, if one does. */
  readonly planToApprove?: number;
  readonly requester: string;
  /** Where its directory and session are. Null until its first slot. */
  readonly runner: string | null;
  readonly openedAt: string;
  readonly changedAt: string;
}

const modelIsDown = 'The model, which is down or limiting. The ticket goes on by itself.';

export const longestSearch = 300;

/** The most urgent first. */
export const openStages: readonly Stage[] = [
  'question',
  'approval',
  'blocked',
  'failed',
  'review',
  'working',
  'queued',
  'idle',
];
export const outcomes: readonly Outcome[] = ['merged', 'completed', 'closed', 'dropped', 'stopped'];

/** Those that need a person first, and the oldest first within a stage. What they wait for is cut to a line. */
export async function openTickets(
  db: Db,
  mostPerStage = Number.MAX_SAFE_INTEGER,
  repositories?: RepositoryFilter,
): Promise<TicketSummary[]> {
  const stages = openStages.map((stage) => openTicketsAt(db, stage, mostPerStage, repositories));
  return summariseTickets(db, (await Promise.all(stages)).flat());
}

export function endedTickets(
  db: Db,
  page: PageRequest,
  outcome?: Outcome,
  repositories?: RepositoryFilter,
): Promise<Page<TicketSummary>> {
  return queryTickets(db, page, outcome ? { outcome, repositories } : { stage: 'ended', repositories });
}

export async function ticketSummary(db: Db, name: string): Promise<TicketSummary> {
  const { id } = await ticketNamed(db, name);
  return summariseTicket(
    await readTicketRow(db, id),
    await readAccountUsage(db, id),
    await repositoryLabels(db),
  );
}

export async function queryTickets(
  db: Db,
  page: PageRequest,
  filter: TicketFilter,
): Promise<Page<TicketSummary>> {
  if ((filter.words?.length ?? 0) > longestSearch)
    throw new Refusal('invalid', `Search for at most ${longestSearch} characters.`);
  const rows = await paged(
    page,
    (before, limit) => ticketsBefore(db, filter, before, limit),
    (row) => row,
  );
  return { ...rows, items: await summariseTickets(db, rows.items) };
}

/** Of the open tickets, for each of `openStages`. */
export async function stageCounts(
  db: Db,
  repositories?: RepositoryFilter,
): Promise<{ stage: Stage; count: number }[]> {
  const rows = await countOpenByStage(db, repositories);
  return openStages.map((stage) => rows.find((row) => row.stage === stage) ?? { stage, count: 0 });
}

async function summariseTickets(db: Db, rows: readonly TicketRow[]): Promise<TicketSummary[]> {
  const usage = await readAccountUsages(
    db,
    rows.map(({ body }) => body.id),
  );
  const label = await repositoryLabels(db);
  return rows.map((row) => asListed(summariseTicket(row, usage(row.body.id), label)));
}

/** With what it waits for cut to a line. */
export function asListed(ticket: TicketSummary): TicketSummary {
  return { ...ticket, waitingFor: ticket.waitingFor && oneLine(ticket.waitingFor, 300) };
}

export function summariseTicket(row: TicketRow, usage: Usage, label: RepositoryLabels): TicketSummary {
  const { id, title, outcome, requester, runner, awaitsModel } = row.body;
  const stage = stageOf(row.body);
  const plan = pendingPlan(row.body);
  return {
    id,
    repository: label(row.body.repository),
    ...(row.body.batch && { batch: row.body.batch }),
    title,
    stage,
    outcome,
    needsPerson: needsPerson(stage),
    waitingFor: needsPerson(stage) ? waitingFor(row.body) : awaitsModel ? modelIsDown : null,
    ...(plan && { planToApprove: plan.number }),
    requester: requester.login,
    runner,
    ...usage,
    openedAt: isoTime(row.opened_at),
    changedAt: isoTime(row.changed_at),
  };
}

function waitingFor(ticket: Ticket): string | null {
  if (ticket.approval && stageOf(ticket) === 'approval') return describeApproval(ticket.approval);
  return ticket.awaitsRepository ?? ticket.question ?? ticket.hold?.reason ?? openPull(ticket)?.url ?? null;
}
