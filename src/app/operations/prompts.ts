import { z } from 'zod';
import { partNames } from '../../prompts/parts.ts';
import * as commands from '../commands/prompts.ts';
import { promptRevisions, queryPrompts } from '../queries/prompts.ts';
import { pageFields, pageSchema, textField, time } from './fields.ts';
import { readOperation, writeOperation } from './operation.ts';

const revisionView = z.object({
  revision: z.int(),
  summary: z.string(),
  at: time.nullable().describe('Null for revision 0, the defaults.'),
});

const revised = z.object({
  revision: z.int().describe('The one in force now.'),
  saved: z.boolean().describe('False where nothing would have changed.'),
});

const part = z.string().describe(`One of: ${partNames.join(', ')}.`);
const revision = z.int().min(0);
const base = revision.describe('The revision that you edited, which must still be the newest.');

export const getPrompts = readOperation({
  name: 'getPrompts',
  summary: 'The parts of the prompts, as of the newest revision or an earlier one',
  method: 'GET',
  path: '/prompts',
  scope: 'service',
  input: z.strictObject({ revision: revision.optional() }),
  output: z.object({
    ...revisionView.shape,
    parts: z.array(z.object({ name: z.enum(partNames), overridden: z.boolean(), text: z.string() })),
  }),
  run: ({ db }, input) => queryPrompts(db, input.revision),
});

export const listPromptRevisions = readOperation({
  name: 'listPromptRevisions',
  summary: "The prompts' revisions",
  method: 'GET',
  path: '/prompts/revisions',
  scope: 'service',
  input: z.strictObject(pageFields),
  output: pageSchema(revisionView),
  run: ({ db }, page) => promptRevisions(db, page),
});

export const savePrompt = writeOperation({
  name: 'savePrompt',
  summary: "Replace a part's text",
  method: 'PUT',
  path: '/prompts/{part}',
  scope: 'service',
  worksWhileStopped: true,
  input: z.strictObject({ part, text: textField, base }),
  output: revised,
  run: ({ operator }, input) => commands.savePrompt(operator, input.part, input.text, input.base),
});

export const resetPrompt = writeOperation({
  name: 'resetPrompt',
  summary: 'Put a part back to its default',
  method: 'POST',
  path: '/prompts/{part}/reset',
  scope: 'service',
  worksWhileStopped: true,
  input: z.strictObject({ part, base }),
  output: revised,
  run: ({ operator }, input) => commands.resetPrompt(operator, input.part, input.base),
});

export const restorePrompts = writeOperation({
  name: 'restorePrompts',
  summary: 'Make an earlier revision the newest again',
  method: 'POST',
  path: '/prompts/revisions/{revision}/restore',
  scope: 'service',
  worksWhileStopped: true,
  input: z.strictObject({ revision, base: base.optional() }),
  output: revised,
  run: ({ operator }, input) => commands.restorePrompts(operator, input.revision, input.base),
});
