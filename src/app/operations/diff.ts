import { z } from 'zod';
import { ticketDiff } from '../queries/diff.ts';
import { ticketField } from './fields.ts';
import { readOperation } from './operation.ts';

const file = z.object({
  path: z.string(),
  oldPath: z.string().nullable().describe('Only of a file that was renamed.'),
  change: z.enum(['added', 'deleted', 'renamed', 'modified']),
  modeChange: z.string().nullable(),
  added: z.int().nullable().describe('Lines. Null for a file that is binary, or too large to compare.'),
  removed: z.int().nullable(),
  patch: z.string().nullable().describe('Its hunks, as in a unified diff. Null if it is left out.'),
  omitted: z
    .enum(['binary', 'huge', 'generated', 'long'])
    .nullable()
    .describe('Why it is left out. Ask for a `generated` or `long` one by its `path`.'),
});

export const showDiff = readOperation({
  name: 'showDiff',
  summary: "What a ticket's commits change, by file",
  method: 'GET',
  path: '/tickets/{ticket}/diff',
  scope: 'repositories',
  input: z.strictObject({
    ticket: ticketField,
    from: z.int().min(0).optional().describe('The `next` of the page before.'),
    path: z.string().optional().describe('Only this file, even if it is generated or long.'),
  }),
  output: z.object({
    ticket: z.string(),
    commit: z.string().nullable().describe('The newest that has passed inspection.'),
    unavailable: z.string().nullable().describe('Why there is nothing to show.'),
    includesOthers: z.boolean().describe("People's commits on top of Steward's are in it too."),
    total: z.object({ files: z.int(), added: z.int(), removed: z.int() }),
    files: z.array(file),
    next: z.int().nullable().describe('Give it as `from` for the next page. Null on the last.'),
  }),
  run: ({ db, places }, { ticket, ...request }) => ticketDiff(db, places.stateDir, ticket, request),
});
