import { z } from 'zod';
import { queryStats, usualPeriod } from '../queries/stats.ts';
import { repositoryField } from './fields.ts';
import { readOperation, repositoriesFor } from './operation.ts';

const duration = z
  .object({ count: z.int(), median: z.number().nullable(), p90: z.number().nullable() })
  .describe('Seconds from the request, over the `count` tickets that got so far.');

const figures = {
  requests: z.int().describe('The tickets that were opened.'),
  pullRequests: z.int().describe('Those that the tickets opened.'),
  merged: z.int(),
  closed: z.int().describe('Closed without merging.'),
  timeToAcknowledgement: duration,
  timeToPullRequest: duration,
  timeToMerge: duration,
  reviewRounds: z.number().nullable().describe('The mean of the merged pull requests.'),
  cost: z.number().nullable().describe('US dollars, as far as prices are known.'),
  costPerMerged: z.number().nullable().describe('US dollars. It leaves out the `unpricedTickets`.'),
  unpricedTickets: z.int(),
};

const date = z.string().meta({ format: 'date' });
const period = { since: date, until: date };

export const showStats = readOperation({
  name: 'showStats',
  summary: 'Outcomes, times and cost of the tickets that were opened in a period',
  method: 'GET',
  path: '/stats',
  scope: 'repositories',
  input: z.strictObject({
    since: z
      .string()
      .default(usualPeriod)
      .describe('The first day in UTC, as `2026-03-01`. Or a length, as `30d` or `12w`, or `all`.'),
    until: z.string().optional().describe('The last day in UTC. Today by default.'),
    repository: repositoryField,
  }),
  output: z.object({
    ...period,
    ...figures,
    byRepository: z.array(z.object({ repository: z.string(), ...figures })),
    byModel: z.array(z.object({ model: z.string().nullable(), ...figures })),
    byPromptRevision: z.array(z.object({ promptRevision: z.int().nullable(), ...figures })),
    stepDays: z.int().describe('The days in a step of `overTime`. Its first and last may have fewer.'),
    overTime: z.array(z.object({ ...period, ...figures })),
  }),
  // Reading first brings the totals up to date, which a limited token's view of the ledger could not.
  run: async (context, { repository, ...period }) =>
    queryStats(
      context.wholeDb,
      { ...period, repositories: await repositoriesFor(context, repository) },
      context.db,
    ),
});
