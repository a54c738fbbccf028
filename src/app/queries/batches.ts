import { whyPaused, whyTrialWaits } from '../../domain/batch-words.ts';
import {
  awaitsPerson,
  type BatchState,
  countInStates,
  defaultBatchBudget,
  type MemberCounts,
  type MemberState,
  memberStates,
  mostInBatch,
} from '../../domain/batch.ts';
import { oneLine } from '../../domain/markdown.ts';
import type { Repository } from '../../domain/repository.ts';
import { isoTime } from '../../domain/time.ts';
import type { Usage } from '../../domain/usage.ts';
import { countMembers, readMembers } from '../../ledger/batch-members.ts';
import {
  type BatchFilter,
  type BatchRow,
  batchesBefore,
  findBatch,
  requestOfBatch,
} from '../../ledger/batches.ts';
import type { Db } from '../../ledger/database.ts';
import { batchAccount, readAccountUsages } from '../../ledger/usage.ts';
import { type Page, paged, type PageRequest } from './paging.ts';
import { Refusal } from './refusal.ts';
import { repositoriesNamed, type RepositoryFilter, repositoryLabels } from './repositories.ts';

export interface BatchPreview {
  readonly pattern: string;
  readonly repositories: string[];
  /** They match, and take no work. */
  readonly archived: string[];
  /** The default, in US dollars. */
  readonly budget: number;
}

export interface BatchSummary extends Usage {
  readonly id: string;
  readonly title: string;
  readonly pattern: string;
  readonly state: BatchState;
  readonly needsPerson: boolean;
  /** Why the rest do not begin, and what to do. */
  readonly waitingFor: string | null;
  readonly size: number;
  readonly counts: MemberCounts;
  readonly budget: number;
  readonly openedAt: string;
}

export interface BatchMember {
  readonly repository: string;
  readonly state: MemberState;
  readonly ticket: string | null;
  readonly pullRequest: string | null;
  readonly detail: string | null;
  /** The ticket's, in US dollars. */
  readonly cost: number | null;
}

export interface BatchDetail extends BatchSummary {
  readonly request: string;
  readonly members: BatchMember[];
}

/** Those that a batch over this pattern would work in. */
export async function previewBatch(db: Db, pattern: string): Promise<BatchPreview> {
  const matching = await repositoriesForBatch(db, pattern);
  const label = await repositoryLabels(db);
  const repositories = workableAmong(matching, pattern).map(({ key }) => label(key));
  const archived = matching.filter(({ state }) => state === 'archived').map(({ key }) => label(key));
  return { pattern: pattern.trim(), repositories, archived, budget: defaultBatchBudget };
}

export async function repositoriesForBatch(
  db: Db,
  pattern: string,
  within?: RepositoryFilter,
): Promise<Repository[]> {
  const matching = await repositoriesNamed(db, pattern);
  return matching.filter(({ key, state }) => state !== 'gone' && (within?.includes(key) ?? true));
}

export function workableAmong(matching: readonly Repository[], pattern: string): Repository[] {
  const workable = matching.filter(({ state }) => state !== 'archived');
  const shown = JSON.stringify(oneLine(pattern, 200));
  if (workable.length === 0)
    throw new Refusal(
      'conflict',
      `All that matches ${shown} is archived or no longer served. See: steward status`,
    );
  if (workable.length <= mostInBatch) return workable;
  throw new Refusal(
    'invalid',
    `${shown} matches ${workable.length} repositories, and a batch takes ${mostInBatch} at most. Use a narrower pattern.`,
  );
}

/** A batch with a repository outside `within` is as if it did not exist. */
export async function batchNamed(db: Db, written: string, within?: RepositoryFilter): Promise<BatchRow> {
  const row = await findBatch(db, written.trim().toUpperCase());
  const allowed = within && new Set(within);
  if (
    row &&
    (!allowed || (await readMembers(db, row.body.id)).every(({ repository }) => allowed.has(repository)))
  )
    return row;
  throw new Refusal('unknown', `There is no batch ${oneLine(written, 200)}. \`steward batches\` lists them.`);
}

/** The members that need a person come first. */
export async function batchDetail(db: Db, written: string, within?: RepositoryFilter): Promise<BatchDetail> {
  const row = await batchNamed(db, written, within);
  const { id } = row.body;
  const rows = await readMembers(db, id);
  const usage = await readAccountUsages(db, [
    batchAccount(id),
    ...rows.flatMap(({ ticket }) => ticket ?? []),
  ]);
  const label = await repositoryLabels(db);
  const members = rows
    .sort((a, b) => memberStates.indexOf(a.state) - memberStates.indexOf(b.state))
    .map(({ repository, state, ticket, pull, detail }) => ({
      ...{ repository: label(repository), state, ticket, pullRequest: pull, detail },
      cost: ticket === null ? 0 : usage(ticket).cost,
    }));
  const summary = summariseBatch(row, (await countMembers(db, [id]))(id), usage(batchAccount(id)));
  return { ...summary, request: await requestOfBatch(db, id), members };
}

export async function queryBatches(
  db: Db,
  page: PageRequest,
  filter: BatchFilter = {},
): Promise<Page<BatchSummary>> {
  const { items, next } = await paged(
    page,
    (before, limit) => batchesBefore(db, filter, before, limit),
    (row) => row,
  );
  const ids = items.map(({ body }) => body.id);
  const [counts, usage] = [await countMembers(db, ids), await readAccountUsages(db, ids.map(batchAccount))];
  return {
    next,
    items: items.map((row) => summariseBatch(row, counts(row.body.id), usage(batchAccount(row.body.id)))),
  };
}

/** Those in which Steward or a person still has something to do, oldest first. */
export async function openBatches(db: Db, filter: Omit<BatchFilter, 'isOpen'> = {}): Promise<BatchSummary[]> {
  return (await queryBatches(db, { limit: Infinity }, { ...filter, isOpen: true })).items.reverse();
}

function summariseBatch(
  { body: batch, opened_at }: BatchRow,
  counts: MemberCounts,
  usage: Usage,
): BatchSummary {
  const { id, title, pattern, state, budget } = batch;
  return {
    ...{ id, title, pattern, state },
    needsPerson: state === 'paused' || awaitsPerson(counts),
    waitingFor: whyPaused(batch) ?? whyTrialWaits(batch, counts),
    size: countInStates(counts, ...memberStates),
    ...{ counts, budget, ...usage },
    openedAt: isoTime(opened_at),
  };
}
