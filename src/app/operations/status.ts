import { z } from 'zod';
import { isRunning } from '../../config/state-lock.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import type { Db } from '../../ledger/database.ts';
import { problemsWithSubjects } from '../../ledger/problems.ts';
import type { ProblemKind } from '../../ledger/schema.ts';
import { outcomeCounts } from '../../ledger/ticket-counts.ts';
import { usageTodayIn } from '../../ledger/usage.ts';
import { type BatchSummary, openBatches } from '../queries/batches.ts';
import { type ServiceStatus, queryStatus } from '../queries/status.ts';
import { endedTickets, openStages, outcomes, queryTickets } from '../queries/tickets.ts';
import { batchSummary } from './batches.ts';
import { openEnum, pageFields, repositoryField, time, usageFields, usualPage } from './fields.ts';
import { readOperation, repositoriesFor } from './operation.ts';

export interface Overview extends ServiceStatus {
  readonly running: boolean;
  readonly batches: BatchSummary[];
  readonly outcomes?: Record<string, number>;
  readonly next?: number | null;
}

export const ticketSummary = z
  .object({
    id: z.string(),
    repository: z.string(),
    batch: z.string().optional(),
    title: z.string(),
    stage: z.enum([...openStages, 'ended']),
    outcome: z.enum(outcomes).nullable(),
    needsPerson: z.boolean(),
    waitingFor: z.string().nullable(),
    planToApprove: z.int().optional(),
    requester: z.string(),
    runner: z.string().nullable(),
    ...usageFields,
    openedAt: time,
    changedAt: time,
  })
  .meta({ id: 'TicketSummary' });

export const listTickets = readOperation({
  name: 'listTickets',
  summary: "The service's state, its problems and its open tickets, as `steward status --json` prints them",
  method: 'GET',
  path: '/tickets',
  scope: 'repositories',
  input: z.strictObject({
    repository: repositoryField,
    all: z.boolean().optional().describe('Add a page of the ended tickets.'),
    stage: ticketSummary.shape.stage
      .optional()
      .describe('A page of the tickets at that stage, newest first.'),
    outcome: z.enum(outcomes).optional().describe('A page of the tickets that ended so, newest first.'),
    limit: pageFields.limit
      .unwrap()
      .optional()
      .describe('The size of a page. Alone, it pages the open tickets.'),
    before: pageFields.before,
  }),
  output: z.object({
    running: z.boolean(),
    paused: z.boolean(),
    problems: z.array(
      z.object({ kind: openEnum<ProblemKind>(), message: z.string(), trigger: z.string().optional() }),
    ),
    slots: z.object({ held: z.int(), wanted: z.int(), max: z.int().nullable() }),
    runners: z.array(
      z.object({ name: z.string(), present: z.boolean(), held: z.int(), max: z.int().nullable() }),
    ),
    today: z.object(usageFields),
    batches: z.array(batchSummary).describe('Those that are under way, or need a person.'),
    tickets: z.array(ticketSummary),
    outcomes: z.record(z.string(), z.int()).optional(),
    next: z.int().nullable().optional(),
  }),
  async run(context, { repository, all, stage, outcome, limit, before }): Promise<Overview> {
    const { db, places, limitedTo } = context;
    const repositories = await repositoriesFor(context, repository);
    const open = {
      running: isRunning(places.stateDir),
      batches: await openBatches(db, { touching: repositories, within: limitedTo }),
      ...(await queryStatus(db, places, repositories)),
      ...(limitedTo && (await overviewWithin(context.wholeDb, limitedTo))),
    };
    const page = { limit: limit ?? usualPage, before };
    if (stage || outcome || (!all && (limit ?? before) !== undefined)) {
      const { items, next } = await queryTickets(db, page, {
        stage,
        outcome,
        repositories,
        isOpen: !stage && !outcome,
      });
      return { ...open, tickets: items, next };
    }
    if (!all) return open;
    const { items, next } = await endedTickets(db, page, undefined, repositories);
    const tickets = before === undefined ? [...open.tickets, ...items] : items;
    return { ...open, tickets, outcomes: await outcomeCounts(db, repositories), next };
  },
});

/** A problem of the whole service may name any repository, so a limited token is told of none. */
async function overviewWithin(
  db: Db,
  keys: readonly RepositoryKey[],
): Promise<Pick<Overview, 'problems' | 'today'>> {
  const own = (await problemsWithSubjects(db)).filter(
    ({ repository }) => repository && keys.includes(repository),
  );
  return {
    problems: own.map(({ subject, repository, ...shown }) => shown),
    today: await usageTodayIn(db, keys),
  };
}
