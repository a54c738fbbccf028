import { z } from 'zod';
import { memoryLimits } from '../../domain/memory.ts';
import { addNote, approveNote, forgetNote } from '../commands/memories.ts';
import * as queries from '../queries/memories.ts';
import { openEnum, pageFields, pageSchema, repositoryField, time } from './fields.ts';
import { readOperation, repositoriesFor, writeOperation } from './operation.ts';

const memory = z.object({
  id: z.string().describe('`M-3`.'),
  repository: z.string(),
  state: openEnum<queries.MemoryView['state']>().describe(
    '`kept`, `proposed` or, once removed, `forgotten`.',
  ),
  text: z.string(),
  who: z.string().nullable().describe('Who gave or approved it. Null while it is only proposed.'),
  url: z.string().nullable().describe('The message in which they did.'),
  chat: z.string().nullable().describe('The chat that it was given in. No other thread is shown its words.'),
  ticket: z.string().nullable().describe('The ticket whose worker proposed it.'),
  at: time,
});

const ofOne = z.strictObject({ id: z.string().describe('`M-3`.'), repository: repositoryField });

export const listMemories = readOperation({
  name: 'listMemories',
  summary: 'The standing notes, and those that wait for approval',
  method: 'GET',
  path: '/memories',
  scope: 'repositories',
  input: z.strictObject({ repository: repositoryField, ...pageFields }),
  output: pageSchema(memory),
  run: async (context, { repository, ...page }) =>
    queries.listMemories(context.db, page, await repositoriesFor(context, repository)),
});

export const addMemory = writeOperation({
  name: 'addMemory',
  summary: 'Give a repository a standing note',
  method: 'POST',
  path: '/memories',
  scope: 'repositories',
  worksWhileStopped: true,
  input: z.strictObject({
    text: z.string().describe(`At most ${memoryLimits.length} characters, and no secret.`),
    repository: z.string().optional().describe('Needed where there are several.'),
  }),
  output: memory,
  run: async ({ db, operator }, { text, repository }) =>
    addNote(operator, await queries.repositoryOfNote(db, repository), text),
});

export const approveMemory = writeOperation({
  name: 'approveMemory',
  summary: "Make a worker's proposed note count",
  method: 'POST',
  path: '/memories/{id}/approve',
  scope: 'repositories',
  worksWhileStopped: true,
  input: ofOne,
  output: memory,
  run: async (context, { id, repository }) =>
    approveNote(context.operator, id, await repositoriesFor(context, repository)),
});

export const forgetMemory = writeOperation({
  name: 'forgetMemory',
  summary: 'Remove a note, or decline a proposed one',
  method: 'DELETE',
  path: '/memories/{id}',
  scope: 'repositories',
  worksWhileStopped: true,
  input: ofOne,
  output: memory,
  run: async (context, { id, repository }) =>
    forgetNote(context.operator, id, await repositoriesFor(context, repository)),
});
