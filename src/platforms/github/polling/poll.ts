import type { Trigger } from '../../../domain/trigger.ts';
import type { Batch, PollRequest } from '../../source.ts';
import { authoredComment } from '../authored-text.ts';
import type { Connection } from '../connection.ts';
import { answered, GitHubError } from '../github-error.ts';
import { type Comment, toThread } from '../payloads.ts';
import { threadId } from '../references.ts';
import { readItem } from '../threads.ts';
import { readHint } from '../webhook/hints.ts';
import { workThrough } from './agenda.ts';
import { noteRename } from './changes.ts';
import { firstCursor, type GitHubCursor, parseCursor } from './cursor.ts';
import { commentFeed, issueFeed, pullFeed, readFeed } from './feeds.ts';
import { GitHubPoll } from './github-poll.ts';
import { readHinted, updateRepeats } from './hinted.ts';
import { consider, mentionId, resolveSenders } from './messages.ts';
import { readOpening } from './openings.ts';
import type { Visit } from './visit.ts';

export async function poll(connection: Connection, request: PollRequest): Promise<Batch> {
  if (request.cursor === undefined) return begin(connection, request);
  const batch = await advance(connection, request, parseCursor(request.cursor));
  return { ...batch, cursor: JSON.stringify(batch.cursor) };
}

/** Stamps are whole seconds, so what this second already holds is read and set aside as history. */
async function begin(connection: Connection, request: PollRequest): Promise<Batch> {
  const { client } = connection;
  await client.readRepository({ signal: request.signal });
  if (client.now === 0)
    throw new GitHubError('GitHub sent no Date header to start from', { kind: 'unclear' });

  let cursor = firstCursor(client.now, client.repository.full_name);
  for (let more = true; more;) {
    const batch = await advance(connection, { ...request, watched: [] }, cursor);
    cursor = { ...batch.cursor, history: [...cursor.history, ...batch.triggers.flatMap(idsSpentBy)] };
    more = batch.more;
  }
  return { cursor: JSON.stringify(cursor), triggers: [], threads: [], skipped: [], more: false };
}

function idsSpentBy(trigger: Trigger): string[] {
  const hasMention = trigger.kind === 'message' && trigger.addressee === 'steward';
  return hasMention ? [trigger.id, mentionId(trigger.id)] : [trigger.id];
}

interface PollProgress {
  readonly cursor: GitHubCursor;
  readonly more: boolean;
}

async function advance(
  connection: Connection,
  request: PollRequest,
  before: GitHubCursor,
): Promise<Omit<Batch, 'cursor'> & PollProgress> {
  const context = new GitHubPoll(connection, request, before);
  const hints = request.hints.flatMap((written) => readHint(written) ?? []);
  // A catch-up reads in order, and a hint must not jump ahead of it. The hint is repeated.
  const isCatchingUp = [before.issues, before.pulls, before.comments].some(({ catchUp }) => catchUp);
  const isHinted = hints.length > 0 && !isCatchingUp && !context.isFirst;
  const { cursor, more } = isHinted
    ? { cursor: { ...before, agenda: await readHinted(context, before, hints) }, more: false }
    : await readFeeds(context, before);

  // The sort is stable: within one second, what was said comes before what happened to the thread.
  const triggers = [...(await resolveSenders(context)), ...context.triggers.values()].sort((a, b) =>
    a.at.localeCompare(b.at),
  );
  const name = noteRename(context, cursor.name);
  await updateRepeats(context, isHinted ? hints : [], before.agenda, cursor.agenda);
  return {
    cursor: { ...cursor, name },
    triggers,
    threads: [...context.threads.values()],
    ownPosts: context.ownPosts,
    skipped: context.skipped,
    more,
  };
}

async function readFeeds(context: GitHubPoll, cursor: GitHubCursor): Promise<PollProgress> {
  const issues = await readFeed(context, issueFeed, cursor.issues);
  const pulls = await readFeed(context, pullFeed, cursor.pulls);
  // Comments wait for a catch-up of the threads, so that no follow-up comes before its request.
  const isBehind = Boolean(issues.position.catchUp ?? pulls.position.catchUp);
  const comments = isBehind
    ? { items: [], position: cursor.comments }
    : await readFeed(context, commentFeed, cursor.comments);

  const changed: Visit[] = [
    ...issues.items
      .filter((issue) => !issue.pull_request)
      .map((issue) => ({ number: issue.number, issue, isRoutine: false })),
    ...pulls.items.map((pull) => ({ number: pull.number, pull, isRoutine: false })),
  ].sort((a, b) => a.number - b.number);
  const agenda = await workThrough(context, cursor.agenda, changed);
  for (const comment of comments.items.toSorted((a, b) => a.id - b.id)) await readComment(context, comment);

  return {
    cursor: {
      ...cursor,
      issues: issues.position,
      pulls: pulls.position,
      comments: comments.position,
      agenda,
    },
    more: isBehind || comments.position.catchUp !== undefined,
  };
}

async function readComment(context: GitHubPoll, comment: Comment): Promise<void> {
  const number = Number(comment.issue_url.split('/').at(-1));
  const thread = threadId(number);
  if (!context.threads.has(thread) && !(await context.request.knownThread(thread))) {
    try {
      const item = await readItem(context.client, number, context.reading);
      context.threads.set(thread, toThread(item));
      // The thread is newer than the list of threads that this poll read.
      await readOpening(context, { item, events: await context.events(number) });
    } catch (error) {
      // Unless the thread is gone or malformed, the poll fails and is repeated, so the comment is not lost.
      const isLasting =
        answered(error, 301, 410, 200) || (answered(error, 404) && !context.mayLag(comment.updated_at));
      if (!isLasting) throw error;
      return context.skip(`comment:${comment.id}`, number, `Its thread cannot be read. ${error.message}`);
    }
  }
  await consider(context, authoredComment(number, comment));
}
