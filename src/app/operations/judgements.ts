import { z } from 'zod';
import { isPaused } from '../../ledger/facts.ts';
import { judgeableAmong, reevaluate } from '../commands/reevaluate.ts';
import { queryDecisions, type DecisionView, explain } from '../queries/decisions.ts';
import { triggersNamed } from '../queries/find-by-name.ts';
import { queryTriggers, type TriggerView } from '../queries/triggers.ts';
import {
  openEnum,
  pageFields,
  pageSchema,
  pausedField,
  repositoryField,
  time,
  usageFields,
} from './fields.ts';
import { readOperation, repositoriesFor, writeOperation } from './operation.ts';

const [text, textOrNull] = [z.string(), z.string().nullable()];
const triggerField = z.string().describe("A message's URL, or a trigger's id.");

const trigger = z
  .object({
    id: text,
    url: text,
    thread: text,
    repository: textOrNull,
    kind: openEnum<TriggerView['kind']>(),
    at: time,
    headline: text,
    sender: textOrNull,
    standing: z.enum(['allowed', 'outsider', 'bot', 'nobody']).nullable(),
    disposition: openEnum<TriggerView['disposition']>(),
    reason: textOrNull,
    policyVersion: textOrNull,
    expired: z.boolean(),
  })
  .meta({ id: 'Trigger' });

const decision = z
  .object({
    url: text,
    repository: textOrNull,
    strength: z.enum(['explicit', 'inferred']),
    decision: openEnum<DecisionView['decision']>(),
    wouldAccept: z.boolean(),
    reason: text,
    policyVersion: text,
    promptRevision: z.int().nullable(),
    memories: z.array(z.string()).describe('The ids of the notes that the router was given.'),
    ticket: textOrNull,
    reply: textOrNull,
    assessment: z
      .object({
        rules: z.array(z.object({ id: text, matched: z.boolean(), reason: text })),
        evidence: text,
        targetSettled: z.boolean(),
        designPending: z.boolean(),
      })
      .nullable(),
    trigger: text,
    headline: text,
    ...usageFields,
    at: time,
  })
  .meta({ id: 'Decision' });

export const listTriggers = readOperation({
  name: 'listTriggers',
  summary: 'All that Steward has read, with dispositions',
  method: 'GET',
  path: '/triggers',
  scope: 'repositories',
  input: z.strictObject({ repository: repositoryField, ...pageFields }),
  output: pageSchema<TriggerView>(trigger),
  run: async (context, { repository, ...page }) =>
    queryTriggers(context.db, page, await repositoriesFor(context, repository)),
});

export const explainTrigger = readOperation({
  name: 'explainTrigger',
  summary: 'What became of a message, and why',
  method: 'GET',
  path: '/triggers/{trigger}',
  scope: 'repositories',
  input: z.strictObject({ trigger: triggerField }),
  output: z.object({
    items: z.array(
      z.object({
        ...trigger.shape,
        ticket: textOrNull,
        holdings: z.array(z.object({ ticket: text, state: text, reason: textOrNull })),
        evals: z.array(decision),
      }),
    ),
  }),
  run: async ({ db }, input) => ({ items: await explain(db, input.trigger) }),
});

export const reevaluateTrigger = writeOperation({
  name: 'reevaluateTrigger',
  summary: 'Judge a message again',
  method: 'POST',
  path: '/triggers/{trigger}/reevaluate',
  scope: 'repositories',
  input: z.strictObject({ trigger: triggerField }),
  output: z.object({ trigger: text, paused: pausedField }),
  async run({ db, operator }, input) {
    const named = await triggersNamed(db, input.trigger);
    const { id } = judgeableAmong(named);
    return { trigger: await reevaluate(operator, id), paused: await isPaused(db) };
  },
});

export const listDecisions = readOperation({
  name: 'listDecisions',
  summary: "The router's judgements",
  method: 'GET',
  path: '/decisions',
  scope: 'repositories',
  input: z.strictObject({
    repository: repositoryField,
    wouldAccept: z.boolean().optional().describe('Only what the mode `auto` would have taken on.'),
    ...pageFields,
  }),
  output: pageSchema<DecisionView>(decision),
  run: async (context, { repository, wouldAccept, ...page }) =>
    queryDecisions(context.db, page, {
      wouldAccept,
      repositories: await repositoriesFor(context, repository),
    }),
});
