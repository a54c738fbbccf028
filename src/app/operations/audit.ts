import { z } from 'zod';
import { type AuditAction, type Way, ways } from '../../domain/audit.ts';
import { auditExport } from '../queries/audit-export.ts';
import { actionChoices, auditTrail } from '../queries/audit.ts';
import {
  largestPage,
  openEnum,
  pageFields,
  pageSchema,
  repositoryField,
  ticketField,
  time,
} from './fields.ts';
import { downloadOperation, readOperation, repositoriesFor } from './operation.ts';

const moment = 'a day in UTC as `2026-03-01`, a time as `2026-03-01T09:30:00Z`, or how long ago as `30d`.';

const auditFilters = {
  who: z
    .string()
    .optional()
    .describe('`github:alice` or `token:deploys`. Without its prefix, that name anywhere.'),
  action: z
    .string()
    .optional()
    .describe(`One of: ${actionChoices.join(', ')}.`),
  way: z
    .string()
    .optional()
    .describe(`One of: ${ways.join(', ')}.`),
  ticket: ticketField.optional(),
  repository: repositoryField,
  since: z.string().optional().describe(`From ${moment}`),
  until: z.string().optional().describe(`Up to and including ${moment}`),
};

const entry = z.object({
  id: z.int(),
  at: time,
  who: z.string(),
  personId: z
    .string()
    .nullable()
    .describe("The person's id on their forge or chat, which outlasts a change of login."),
  way: openEnum<Way>(),
  action: openEnum<AuditAction>(),
  ticket: z.string().nullable(),
  repository: z.string().nullable(),
  subject: z
    .string()
    .nullable()
    .describe("What else it was done to, such as a note, a token or a prompt's part."),
  detail: z.string().nullable(),
  url: z.string().nullable().describe('The message that asked for it.'),
});

export const listAudit = readOperation({
  name: 'listAudit',
  summary: 'Who did what, and by which way',
  method: 'GET',
  path: '/audit',
  scope: 'repositories',
  input: z.strictObject({ ...auditFilters, ...pageFields }),
  output: pageSchema(entry),
  run: async (context, { repository, limit, before, ...filter }) =>
    auditTrail(context.db, { limit, before }, filter, await repositoriesFor(context, repository)),
});

export const exportAudit = downloadOperation({
  name: 'exportAudit',
  summary: 'All entries of the audit trail that match, for a spreadsheet',
  path: '/audit.csv',
  scope: 'repositories',
  input: z.strictObject(auditFilters),
  mediaType: 'text/csv',
  run: (context, filter) =>
    auditExport('csv', (before) => listAudit.run(context, { ...filter, before, limit: largestPage })),
});
