import { z } from 'zod';
import { type BatchState, type MemberState, memberStates } from '../../domain/batch.ts';
import { isPaused } from '../../ledger/facts.ts';
import * as commands from '../commands/batches.ts';
import * as queries from '../queries/batches.ts';
import { repositoriesNamed, repositoryFilter } from '../queries/repositories.ts';
import { openEnum, pageFields, pageSchema, repositoryField, textField, time, usageFields } from './fields.ts';
import { readOperation, type WriteContext, writeOperation } from './operation.ts';

const batchField = z.string().describe('Such as `B-1`.');
const patternField = z.string().describe('A pattern of repositories, such as `acme/*`.');
const budgetField = z.number().positive().optional().describe('US dollars, for the whole batch.');

const summaryFields = {
  id: z.string(),
  title: z.string(),
  pattern: z.string(),
  state: openEnum<BatchState>().describe('`running`, `paused`, `finished` or `stopped`.'),
  needsPerson: z.boolean(),
  waitingFor: z.string().nullable().describe('Why the rest do not begin, and what to do.'),
  size: z.int().describe('How many repositories it has.'),
  counts: z.record(z.string(), z.int()).describe('How many of them are in each state.'),
  budget: z.number(),
  ...usageFields,
  openedAt: time,
};

export const batchSummary = z.object(summaryFields).meta({ id: 'BatchSummary' });

const member = z.object({
  repository: z.string(),
  state: openEnum<MemberState>().describe(`One of: ${memberStates.join(', ')}.`),
  ticket: z.string().nullable(),
  pullRequest: z.string().nullable(),
  detail: z.string().nullable().describe("A question, the reason for a failure, or the worker's summary."),
  cost: z.number().nullable(),
});

const batchDetail = z
  .object({ ...summaryFields, request: z.string(), members: z.array(member) })
  .meta({ id: 'Batch' });

const pausedField = z.boolean().describe('Steward itself is paused, so the work waits.');

export const listBatches = readOperation({
  name: 'listBatches',
  summary: 'The batches, newest first',
  method: 'GET',
  path: '/batches',
  scope: 'repositories',
  input: z.strictObject({ repository: repositoryField, ...pageFields }),
  output: pageSchema<queries.BatchSummary>(batchSummary),
  run: async ({ db, limitedTo }, { repository, ...page }) =>
    queries.queryBatches(db, page, { touching: await repositoryFilter(db, repository), within: limitedTo }),
});

export const previewBatch = readOperation({
  name: 'previewBatch',
  summary: 'The repositories that a batch over a pattern would work in. It starts nothing',
  method: 'GET',
  path: '/batch-preview',
  scope: 'repositories',
  input: z.strictObject({ pattern: patternField }),
  output: z.object({
    pattern: z.string(),
    repositories: z.array(z.string()),
    archived: z.array(z.string()).describe('They match, and take no work.'),
    budget: z.number().describe('The default, in US dollars.'),
  }),
  run: ({ db }, { pattern }) => queries.previewBatch(db, pattern),
});

export const startBatch = writeOperation({
  name: 'startBatch',
  summary: 'Ask for the same work in each repository that matches a pattern',
  method: 'POST',
  path: '/batches',
  status: 202,
  scope: 'repositories',
  input: z.strictObject({
    pattern: patternField,
    text: textField,
    repositories: z
      .array(z.string())
      .optional()
      .describe('Only these, such as those that `previewBatch` gave.'),
    budget: budgetField,
  }),
  output: z.object({ batch: z.string(), paused: pausedField }),
  run: async (context, order) => ({ batch: await begin(context, order), paused: await isPaused(context.db) }),
});

/** Gives the batch's id. */
export async function begin(
  { db, operator, limitedTo }: WriteContext,
  order: commands.BatchOrder,
): Promise<string> {
  // The whole ledger's refusal would name other repositories.
  if (limitedTo) await repositoriesNamed(db, order.pattern);
  return commands.startBatch(operator, order, limitedTo);
}

export const showBatch = readOperation({
  name: 'showBatch',
  summary: 'A batch, with the outcome and the pull request in each of its repositories',
  method: 'GET',
  path: '/batches/{batch}',
  scope: 'repositories',
  input: z.strictObject({ batch: batchField }),
  output: batchDetail,
  run: ({ db, limitedTo }, { batch }): Promise<queries.BatchDetail> =>
    queries.batchDetail(db, batch, limitedTo),
});

export const stopBatch = writeOperation({
  name: 'stopBatch',
  summary: "Stop a batch's tickets, and all that has not begun. Branches and pull requests stay",
  method: 'POST',
  path: '/batches/{batch}/stop',
  scope: 'repositories',
  input: z.strictObject({ batch: batchField }),
  output: z.object({ batch: z.string() }),
  run: async ({ operator, limitedTo }, { batch }) => ({
    batch: await commands.stopBatch(operator, batch, limitedTo),
  }),
});

export const retryBatch = writeOperation({
  name: 'retryBatch',
  summary: 'Try a batch again where it failed, and go on after a pause',
  method: 'POST',
  path: '/batches/{batch}/retry',
  scope: 'repositories',
  input: z.strictObject({
    batch: batchField,
    note: z.string().optional().describe('Something for the workers to read first.'),
    budget: budgetField,
  }),
  output: z.object({
    batch: z.string(),
    retried: z.int().describe('How many had failed.'),
    paused: pausedField,
  }),
  async run({ db, operator, limitedTo }, { batch, ...retry }) {
    const { id, retried } = await commands.retryBatch(operator, batch, retry, limitedTo);
    return { batch: id, retried, paused: await isPaused(db) };
  },
});
