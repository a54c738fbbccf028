import { z } from 'zod';
import * as commands from '../commands/tokens.ts';
import { queryTokens } from '../queries/tokens.ts';
import { pageFields, pageSchema, time } from './fields.ts';
import { readOperation, writeOperation } from './operation.ts';

const tokenView = z.object({
  name: z.string(),
  readOnly: z.boolean(),
  repositories: z.array(z.string()).nullable().describe('Null for a token that has them all.'),
  createdAt: time,
  usedAt: time.nullable().describe('To the hour.'),
  revokedAt: time.nullable(),
  revokedBecause: z.string().nullable(),
});

export const listTokens = readOperation({
  name: 'listTokens',
  summary: 'The named tokens, revoked ones too',
  method: 'GET',
  path: '/tokens',
  scope: 'operator',
  input: z.strictObject(pageFields),
  output: pageSchema(tokenView),
  run: ({ db }, page) => queryTokens(db, page),
});

export const createToken = writeOperation({
  name: 'createToken',
  summary: 'Make a named token. Only this answer holds it',
  method: 'POST',
  path: '/tokens',
  status: 201,
  scope: 'operator',
  worksWhileStopped: true,
  answersWithSecret: true,
  input: z.strictObject({
    name: z.string(),
    readOnly: z.boolean().optional(),
    repositories: z
      .array(z.string())
      .min(1)
      .max(200)
      .optional()
      .describe('Names, or patterns such as `acme/lib-*`.'),
  }),
  output: z.object({ ...tokenView.shape, token: z.string() }),
  run: ({ operator }, order) => commands.createToken(operator, order),
});

export const revokeToken = writeOperation({
  name: 'revokeToken',
  summary: 'Revoke a named token, and close its event streams',
  method: 'DELETE',
  path: '/tokens/{name}',
  scope: 'operator',
  worksWhileStopped: true,
  input: z.strictObject({ name: z.string() }),
  output: z.object({ name: z.string() }),
  run: async ({ operator }, { name }) => ({ name: await commands.revokeToken(operator, name) }),
});
