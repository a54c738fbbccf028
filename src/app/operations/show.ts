import { z } from 'zod';
import type { ReplyKind } from '../../domain/receipt.ts';
import type { ReportState } from '../../domain/ticket.ts';
import { queryChain } from '../queries/chain.ts';
import type { TimelineEntry } from '../queries/timeline.ts';
import { openEnum, pageFields, ticketField, time } from './fields.ts';
import { readOperation } from './operation.ts';
import { ticketSummary } from './status.ts';

const [text, textOrNull] = [z.string(), z.string().nullable()];

const mandate = z
  .looseObject({
    trigger: text,
    requester: text,
    request: text,
    scope: text,
    paths: z.array(text),
    merge: z.boolean(),
    planFirst: z.boolean().optional(),
    base: text.optional(),
    strength: z.enum(['explicit', 'inferred']),
    rules: z.array(z.object({ id: text, instruction: text })),
    policyVersion: text,
  })
  .meta({ id: 'Mandate' });

const reply = z.object({
  kind: openEnum<ReplyKind>(),
  state: z.enum(['pending', 'sent', 'dropped']),
  url: textOrNull,
  text,
  reason: textOrNull,
  failures: z.int(),
  key: text,
  ticket: textOrNull,
  thread: text,
  at: time,
});

const pullRequest = z.object({
  number: z.int(),
  label: text.optional(),
  url: text,
  head: text,
  state: z.enum(['open', 'closed', 'merged']),
  branch: text,
  openedByTicket: z.boolean(),
});

const chain = z
  .object({
    ...ticketSummary.shape,
    request: z.object({ url: text, trigger: text, author: text, text, at: time }),
    mandate,
    earlierMandates: z.array(mandate),
    assignments: z.array(
      z.object({ number: z.int(), state: z.enum(['running', 'closing', 'ended']), session: textOrNull }),
    ),
    branch: text,
    turns: z.int(),
    report: z.object({ state: openEnum<ReportState>(), summary: text }).nullable(),
    stoppedBy: textOrNull,
    revoked: z.boolean(),
    approvedPlan: z.object({ number: z.int(), text, by: text.optional() }).optional(),
    jobs: z.array(z.object({ id: text, command: text })),
    threads: z.array(
      z.object({
        thread: text,
        followed: z.boolean(),
        trouble: z.enum(['locked', 'deleted', 'transferred']).nullable(),
        url: textOrNull,
      }),
    ),
    skipped: z.array(z.object({ id: text, thread: textOrNull, reason: text })),
    pullRequests: z.array(pullRequest),
    checks: z.array(z.object({ commit: text, command: text, passed: z.boolean(), output: text, at: time })),
    promptRevisions: z.array(z.int()),
    memories: z.array(z.array(text)).describe('For each turn, the ids of the notes that it had.'),
    notMerged: textOrNull,
    replies: z.array(reply),
    timeline: z
      .array(z.object({ at: time, kind: openEnum<TimelineEntry['kind']>(), headline: text, text }))
      .describe('The newest events, oldest first.'),
    timelineNext: z.int().nullable().describe('Give it as `before` for older events.'),
    temporalUrl: textOrNull,
  })
  .meta({ id: 'Ticket' });

export const showTicket = readOperation({
  name: 'showTicket',
  summary: "A ticket's whole chain, from request to receipts, as `steward show --json` prints it",
  method: 'GET',
  path: '/tickets/{ticket}',
  scope: 'repositories',
  input: z.strictObject({ ticket: ticketField, ...pageFields }),
  output: chain,
  run: ({ db }, { ticket, ...page }) => queryChain(db, ticket, page),
});
