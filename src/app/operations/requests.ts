import { z } from 'zod';
import { isRunning } from '../../config/state-lock.ts';
import { namesBatch } from '../../domain/batch.ts';
import { isPattern, type Repository, type RepositoryKey } from '../../domain/repository.ts';
import { allRepositories } from '../../ledger/repositories.ts';
import * as commands from '../commands/ask.ts';
import { batchNamed } from '../queries/batches.ts';
import { Refusal } from '../queries/refusal.ts';
import { oneRepository } from '../queries/repositories.ts';
import { queryRequestProgress, type RequestProgress, requestNamed } from '../queries/requests.ts';
import { begin } from './batches.ts';
import { textField } from './fields.ts';
import { type ReadContext, readOperation, writeOperation } from './operation.ts';

const progress = z
  .object({
    id: z.string().describe('Give it to `getRequest` until there is a decision.'),
    url: z.string().describe("The id of the request's trigger."),
    decision: z
      .string()
      .nullable()
      .describe('Such as `accept`, `answer` or `ignore`. Null until it is judged.'),
    reason: z.string().nullable(),
    ticket: z.string().nullable(),
    batch: z.string().optional().describe('The batch that a pattern has started. Give it to `showBatch`.'),
    replies: z.array(z.string()).describe('What Steward has said in answer, oldest first.'),
    heldUp: z
      .object({ cause: z.enum(['paused', 'router', 'stopped']), reason: z.string() })
      .nullable()
      .describe('Why it cannot be judged for now.'),
  })
  .meta({ id: 'WorkRequest' });

const requestField = z.string().describe('The `id` that `createRequest` gave.');

export const createRequest = writeOperation({
  name: 'createRequest',
  summary: 'Ask for work. It answers at once, before the request is judged',
  method: 'POST',
  path: '/requests',
  status: 202,
  scope: 'repositories',
  input: z.strictObject({
    text: textField,
    repository: z
      .string()
      .optional()
      .describe('The one that it is for, where there are several. A pattern starts a batch.'),
  }),
  output: progress,
  async run(context, { text, repository }) {
    if (repository !== undefined && isPattern(repository))
      return asBatch(await begin(context, { pattern: repository, text }));
    const message = await commands.ask(context.operator, text, await aimedAt(context, repository));
    return queryRequestProgress(context.db, message, true);
  },
});

export const getRequest = readOperation({
  name: 'getRequest',
  summary: 'What has become of a request',
  method: 'GET',
  path: '/requests/{request}',
  scope: 'repositories',
  input: z.strictObject({ request: requestField }),
  output: progress,
  async run({ db, places, limitedTo, tokenName }, { request }) {
    if (namesBatch(request)) return asBatch((await batchNamed(db, request, limitedTo)).body.id);
    // Someone else's may have been answered with the names of all repositories.
    const message = await requestNamed(db, request, limitedTo && tokenName);
    return queryRequestProgress(db, message, isRunning(places.stateDir));
  },
});

export const answerRequest = writeOperation({
  name: 'answerRequest',
  summary: 'Say which repository a request is for, where Steward has asked',
  method: 'POST',
  path: '/requests/{request}/answer',
  scope: 'service',
  input: z.strictObject({ request: requestField, text: textField }),
  output: progress,
  async run({ db, operator }, { request, text }) {
    const { thread } = await requestNamed(db, request);
    const message = await commands.answerQuestion(operator, thread, text);
    if (message) return queryRequestProgress(db, message, true);
    throw new Refusal('conflict', `${thread} waits for no answer. Reply to its ticket, or ask anew.`);
  },
});

const asBatch = (batch: string): RequestProgress => ({
  ...{ id: batch, url: batch, decision: 'accept', reason: `It is the batch ${batch}.` },
  ...{ ticket: null, batch, replies: [], heldUp: null },
});

/** A limited token's request is never left for the router to place, since that may choose any repository. */
async function aimedAt(
  { db, limitedTo }: ReadContext,
  written: string | undefined,
): Promise<RepositoryKey | undefined> {
  if (written !== undefined)
    return ifServed(await oneRepository(db, written, 'a request goes to one repository'));
  if (!limitedTo) return undefined;
  const [only, ...others] = await allRepositories(db);
  if (only && others.length === 0) return ifServed(only);
  throw new Refusal('invalid', 'Name the repository that the request is for.');
}

function ifServed({ key, name, state }: Repository): RepositoryKey {
  if (state === 'served') return key;
  if (state === 'unread')
    throw new Refusal(
      'conflict',
      `${name} cannot be read at the moment. Ask again later. See: steward status`,
    );
  const cause = state === 'archived' ? 'is archived' : 'is no longer served';
  throw new Refusal('conflict', `${name} ${cause}, so Steward can do no work there. See: steward status`);
}
