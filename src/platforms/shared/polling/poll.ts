import type { Trigger } from '../../../domain/trigger.ts';
import type { Batch, PollRequest } from '../../source.ts';
import { authoredComment } from '../authored-text.ts';
import type { FeedNews, ForgeConnection } from '../connection.ts';
import { answered, ForgeError } from '../forge-error.ts';
import { type Comment, toThread } from '../items.ts';
import { distrustsNames } from '../threads.ts';
import { readHint, type WebhookHint } from '../webhook/hints.ts';
import { workThrough } from './agenda.ts';
import { noteRename } from './changes.ts';
import { firstCursor, type ForgeCursor, parseCursor } from './cursor.ts';
import { ForgePoll } from './forge-poll.ts';
import { readHinted, updateRepeats } from './hinted.ts';
import { consider, mentionId, resolveSenders } from './messages.ts';
import { readOpening } from './openings.ts';

export async function poll(connection: ForgeConnection, request: PollRequest): Promise<Batch> {
  if (request.cursor === undefined) return begin(connection, request);
  const cursor = parseCursor(request.cursor);
  const { client, options } = connection;
  const name = client.repository.full_name;
  let batch = await advance(connection, request, cursor);
  // What was read counts only if the name that it was read under is still this repository's.
  if (distrustsNames(options) && !isEmpty(batch)) {
    const { full_name: present } = await client.readRepository({ signal: request.signal });
    if (present !== name) batch = await advance(connection, request, cursor);
  }
  return { ...batch, cursor: JSON.stringify(batch.cursor) };
}

function isEmpty({ triggers, threads, ownPosts = [], skipped }: Omit<Batch, 'cursor'>): boolean {
  return [triggers, threads, ownPosts, skipped].every(({ length }) => length === 0);
}

/** Stamps are whole seconds, so what this second already holds is read and set aside as history. */
async function begin(connection: ForgeConnection, request: PollRequest): Promise<Batch> {
  const { client } = connection;
  await client.readRepository({ signal: request.signal });
  if (client.now === 0)
    throw new ForgeError(`${connection.title} sent no Date header to start from`, { kind: 'unclear' });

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
  readonly cursor: ForgeCursor;
  readonly more: boolean;
}

async function advance(
  connection: ForgeConnection,
  request: PollRequest,
  before: ForgeCursor,
): Promise<Omit<Batch, 'cursor'> & PollProgress> {
  const context = new ForgePoll(connection, request, before);
  const hints = request.hints.flatMap((written) => readHint(written) ?? []);
  // A catch-up reads in order, and a hint must not jump ahead of it. The hint is repeated.
  const isHinted = hints.length > 0 && !isCatchingUp(before) && !context.isFirst;
  const { cursor, more } = isHinted
    ? { cursor: { ...before, agenda: await readHinted(context, before, hints) }, more: false }
    : await readFeeds(context, before, hints);

  // The sort is stable: within one second, what was said comes before what happened to the thread.
  const triggers = [...(await resolveSenders(context)), ...context.triggers.values()].sort((a, b) =>
    a.at.localeCompare(b.at),
  );
  const name = noteRename(context, cursor.name);
  await updateRepeats(context, isHinted ? hints : [], before.agenda, cursor.agenda);
  const arrivals = [...context.arrivals].filter(([, at]) => at >= cursor.comments.since);
  return {
    cursor: { ...cursor, name, arrivals },
    triggers,
    threads: [...context.threads.values()],
    ownPosts: context.ownPosts,
    skipped: context.skipped,
    more,
  };
}

async function readFeeds(
  context: ForgePoll,
  cursor: ForgeCursor,
  hints: readonly WebhookHint[],
): Promise<PollProgress> {
  const readAt = context.client.now;
  for (const hint of hints) if (hint.read === 'state') context.unsettled.add(hint.number);
  const { positions, changed, comments } = await context.reader.feeds(context, cursor);
  const agenda = await workThrough(
    context,
    cursor.agenda,
    changed.toSorted((a, b) => a.number - b.number),
  );
  for (const { number, comment } of comments.toSorted((a, b) => a.comment.id - b.comment.id))
    await readComment(context, number, comment);
  return { cursor: { ...cursor, ...positions, agenda, readAt }, more: isCatchingUp(positions) };
}

function isCatchingUp({ issues, pulls, comments }: FeedNews['positions']): boolean {
  return [issues, pulls, comments].some(({ catchUp }) => catchUp);
}

async function readComment(context: ForgePoll, number: number, comment: Comment): Promise<void> {
  const thread = context.ids.thread(number);
  if (!context.threads.has(thread) && !(await context.request.knownThread(thread))) {
    try {
      const item = await context.reader.item(context, number);
      context.threads.set(thread, toThread(context.ids, item));
      // The thread is newer than the list of threads that this poll read.
      await readOpening(context, { item, events: await context.reader.events(context, item) });
    } catch (error) {
      // Unless the thread is gone or malformed, the poll fails and is repeated, so the comment is not lost.
      const isLasting =
        answered(error, 301, 410, 200) || (answered(error, 404) && !context.mayLag(comment.updated_at));
      if (!isLasting) throw error;
      return context.skip(`comment:${comment.id}`, number, `Its thread cannot be read. ${error.message}`);
    }
  }
  await consider(context, authoredComment(context.ids, number, comment));
}
