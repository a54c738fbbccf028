import { z } from 'zod';
import type { ThreadId } from '../../domain/thread.ts';
import type { MergeAnswer } from '../forge.ts';
import { answered, ForgeError, nothingOn, wellFormed } from '../shared/forge-error.ts';
import type { PullPayload } from '../shared/items.ts';
import type { Write } from '../shared/write-lane.ts';
import type { Permit } from '../source.ts';
import type { Client } from './client.ts';
import { understood } from './github-error.ts';
import { readPull } from './reader.ts';

/** In the order in which they are preferred. */
const allMethods = ['merge', 'squash', 'rebase'] as const;

interface Ways {
  readonly queue: boolean;
  readonly methods: readonly string[];
}

const ruleSchema = z.object({
  type: z.string(),
  parameters: z.object({ allowed_merge_methods: z.array(z.string()).optional() }).nullish(),
});

const mutationAnswer = z.object({
  errors: z.array(z.object({ type: z.string().optional(), message: z.string() })).default([]),
});
const enqueue = `mutation ($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $head }) { mergeQueueEntry { id } } }`;
const dequeue = `mutation ($id: ID!) { dequeuePullRequest(input: { id: $id }) { mergeQueueEntry { id } } }`;

// GitHub answers 405 to every refusal, so only its words tell them apart.
const wrongMethod =
  /(merge commits|merges|merge method).{0,40} not allowed|linear history|contain merge commits|be rebased/i;
const needsQueue = /merge queue/i;
const passing = /base branch was modified|already in progress|not mergeable|mergeability|try again/i;

export async function merge(
  client: Client,
  thread: ThreadId,
  commit: string,
  permit: Permit,
): Promise<MergeAnswer> {
  const pull = await readPull(client, thread);
  const ways = await waysInto(client, pull.base.ref);
  try {
    return await client.inWriteLane(permit, (write) => mergeInSomeWay(write, pull, commit, ways));
  } catch (error) {
    if (!(error instanceof ForgeError)) throw error;
    const after = await readPull(client, thread).catch(() => Promise.reject(error));
    if (after.merged_at && after.head.sha === commit) return { merged: true };
    if (!answered(error, 403, 404, 405, 409, 422)) throw error;
    const mayPass = passing.test(error.message) && after.state === 'open' && after.mergeable !== false;
    return {
      merged: false,
      kind: mayPass ? 'passing' : 'lasting',
      reason: error.message.replace(/\s+/g, ' '),
    };
  }
}

export async function leaveMergeQueue(client: Client, thread: ThreadId): Promise<void> {
  const { node_id: id } = await readPull(client, thread);
  // A refusal means that it has left already, or has been merged.
  await client.inWriteLane(undefined, (write) => mutate(write, dequeue, { id })).catch(nothingOn(422));
}

/** A token that may bypass the rules would not be refused, so they are read first. Older servers have none. */
async function waysInto(client: Client, base: string): Promise<Ways> {
  const repository = await client.readRepository();
  const path = `rules/branches/${encodeURIComponent(base)}`;
  const rules = wellFormed(ruleSchema, (await client.list(path).catch(nothingOn(403, 404))) ?? []);
  const has = (wanted: string): boolean => rules.some(({ type }) => type === wanted);
  const enabled = {
    merge: repository.allow_merge_commit !== false && !has('required_linear_history'),
    squash: repository.allow_squash_merge !== false,
    rebase: repository.allow_rebase_merge !== false,
  };
  const methods = allMethods.filter(
    (method) =>
      enabled[method] &&
      rules.every(({ parameters }) => parameters?.allowed_merge_methods?.includes(method) ?? true),
  );
  return { queue: has('merge_queue'), methods };
}

/** Only an admin can read a branch's protection, so a refusal may still name another way. */
async function mergeInSomeWay(
  write: Write,
  pull: PullPayload,
  commit: string,
  ways: Ways,
): Promise<MergeAnswer> {
  if (ways.queue) return joinQueue(write, pull, commit);
  for (const method of ways.methods) {
    try {
      const answer = await write('PUT', `pulls/${pull.number}/merge`, { sha: commit, merge_method: method });
      return understood(z.object({ merged: z.literal(true) }), answer, 'answer to a merge');
    } catch (error) {
      if (!answered(error, 405)) throw error;
      if (needsQueue.test(error.message)) return joinQueue(write, pull, commit);
      if (!wrongMethod.test(error.message) || method === ways.methods.at(-1)) throw error;
    }
  }
  const reason = `The repository's settings and the rules of ${pull.base.ref} allow no merge method in common.`;
  return { merged: false, kind: 'lasting', reason };
}

async function joinQueue(write: Write, pull: PullPayload, commit: string): Promise<MergeAnswer> {
  await mutate(write, enqueue, { id: pull.node_id, head: commit }).catch((error: unknown) => {
    if (!answered(error, 422) || !/already (in the|queued)/i.test(error.message)) throw error;
  });
  return { merged: false, kind: 'queued' };
}

/** GraphQL refuses with status 200. A refusal is thrown as the 422 that REST would give. */
async function mutate(write: Write, query: string, variables: object): Promise<void> {
  const answer = await write('POST', '/graphql', { query, variables }).catch((error: unknown) => {
    if (!answered(error, 403, 404)) throw error;
    throw new ForgeError(`GitHub's merge queue cannot be used. ${error.message}`, { kind: 'gone' }, 422);
  });
  const [error] = understood(mutationAnswer, answer, 'answer of the merge queue').errors;
  if (!error) return;
  const message = `GitHub's merge queue answered: ${error.message}`;
  // An error has no type when the server does not know the mutation, and also when the server broke down.
  const isRefusal = error.type
    ? /UNPROCESSABLE|FORBIDDEN|NOT_FOUND|INSUFFICIENT_SCOPES/.test(error.type)
    : !/^something went wrong/i.test(error.message);
  throw isRefusal
    ? new ForgeError(message, { kind: 'gone' }, 422)
    : new ForgeError(message, { kind: 'unclear' });
}
