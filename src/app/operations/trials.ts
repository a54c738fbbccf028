import { z } from 'zod';
import { type Routing, routingFields } from '../../policy/routing.ts';
import { repositoryFilter } from '../queries/repositories.ts';
import { requireTrials } from '../trials/trials.ts';
import { openEnum, repositoryField, time, usageFields } from './fields.ts';
import { readOperation, writeOperation } from './operation.ts';

const mostCases = 1000;

const routing = z.object({
  decision: openEnum<Routing['decision']>(),
  ticket: z.string().optional(),
  paths: z.array(z.string()).optional(),
  base: z.string().nullable().optional(),
  planFirst: z.boolean().optional(),
  merge: z.boolean().optional(),
});
const share = { right: z.int(), of: z.int() };
const score = z.object({
  ...share,
  accuracy: z.number().nullable().describe('In percent. For past requests, the share that is unchanged.'),
  fields: z.array(z.object({ field: z.enum(routingFields), ...share })),
  groups: z.array(z.object({ group: z.string(), ...share })),
  medianSeconds: z.number().nullable(),
  slowestSeconds: z.number().nullable(),
  ...usageFields,
});
const cases = z.enum(['builtIn', 'past']);
const change = z.object({
  ...{ case: z.string(), headline: z.string(), url: z.string().nullable() },
  expected: z.array(routing).describe('Any of these is right. For a past request, what was decided then.'),
  decided: routing,
  reason: z.string(),
  wrongFields: z.array(z.enum(routingFields)),
  inForce: routing.nullable(),
});

const trial = z.object({
  id: z.string(),
  state: z.enum(['running', 'finished', 'stopped']),
  reason: z.string().nullable().describe('Why it stopped before every case was judged.'),
  cases,
  models: z.array(z.string().nullable()),
  promptRevision: z.int(),
  drafts: z.array(z.string()),
  startedAt: time,
  seconds: z.number(),
  ...usageFields,
  maxCost: z.number(),
  total: z.int(),
  done: z.int(),
  score,
  inForce: score.nullable().describe('Only with `compare`.'),
  changes: z.array(change),
  skipped: z.array(z.object({ case: z.string(), url: z.string().nullable(), reason: z.string() })),
});

const inService = { scope: 'service', needsService: true } as const;
const named = z.strictObject({ trial: z.string().describe('Its id.') });

export const startTrial = writeOperation({
  name: 'startTrial',
  summary: 'Begin to judge a model or a draft prompt, as `steward eval` does. Follow it with `showTrial`',
  method: 'POST',
  path: '/trials',
  status: 202,
  ...inService,
  input: z.strictObject({
    cases: cases.default('builtIn'),
    only: z.string().optional().describe('Of the built-in cases: one group, or one case.'),
    repository: repositoryField,
    limit: z
      .int()
      .min(1)
      .max(mostCases)
      .optional()
      .describe('By default all built-in cases, or 50 past ones.'),
    model: z.string().trim().min(1).max(200).optional().describe("In place of the router's."),
    revision: z.int().min(0).optional().describe('Of the prompts. The newest by default.'),
    drafts: z
      .record(z.string(), z.string())
      .optional()
      .describe("Texts in place of the revision's, by part."),
    compare: z.boolean().optional().describe('Judge each case with what is in force too.'),
    maxCost: z.number().positive().optional().describe('US dollars. 5 by default.'),
  }),
  output: trial,
  run: async ({ db, operator, service }, { repository, ...request }) =>
    requireTrials(service).start(operator, {
      ...request,
      repositories: await repositoryFilter(db, repository),
    }),
});

export const listTrials = readOperation({
  name: 'listTrials',
  summary: 'The last trials since the service was started, without their cases',
  method: 'GET',
  path: '/trials',
  ...inService,
  input: z.strictObject({}),
  output: z.object({
    items: z.array(trial.omit({ changes: true, skipped: true })).describe('Newest first.'),
  }),
  run: ({ service }) =>
    Promise.resolve({
      items: (service?.trials.reports() ?? []).map(({ changes, skipped, ...rest }) => rest),
    }),
});

export const showTrial = readOperation({
  name: 'showTrial',
  summary: "A trial's progress, and its results so far",
  method: 'GET',
  path: '/trials/{trial}',
  ...inService,
  input: named,
  output: trial,
  run: ({ service }, { trial: id }) => Promise.resolve(requireTrials(service).report(id)),
});

export const stopTrial = writeOperation({
  name: 'stopTrial',
  summary: 'End a trial early. Its results so far stay',
  method: 'POST',
  path: '/trials/{trial}/stop',
  ...inService,
  input: named,
  output: trial,
  run: ({ service }, { trial: id }) => requireTrials(service).stop(id),
});
