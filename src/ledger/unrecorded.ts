// What Steward's account has posted and this ledger has no receipt for: it was restored, or there is a second Steward.
import { type Insertable, type RawBuilder, type SelectQueryBuilder, sql } from 'kysely';
import { ticketOfBranch } from '../domain/conventions.ts';
import { type RepositoryKey, repositoryOf } from '../domain/repository.ts';
import type { PullRequest, ThreadId } from '../domain/thread.ts';
import { isoTime } from '../domain/time.ts';
import type { Trigger } from '../domain/trigger.ts';
import { among, type Db } from './database.ts';
import { readInstallation } from './facts.ts';
import type { Problem } from './problems.ts';
import type { Schema } from './schema.ts';
import { triggerTag } from './stamps.ts';

export type UnrecordedPost = Schema['unrecorded_posts'];

/** After one of these, a ticket waits for a person or has ended. */
const restingKinds = ['result', 'question', 'approval', 'blocked', 'failed', 'stopped'] as const;
export const comesToRest = (kind: string): boolean => restingKinds.some((resting) => resting === kind);

type Posts<Row = UnrecordedPost> = SelectQueryBuilder<Schema, 'unrecorded_posts', Row>;

/** The ledger no longer has the post's ticket. `posts` is the table's name in the query. */
const ticketIsGone = (posts = 'unrecorded_posts'): RawBuilder<boolean> =>
  sql`${sql.ref(`${posts}.ticket`)} not in (select id from tickets)`;

const shownFor = 24 * 3_600_000;
const listed = 100;

const beforeRestore = ' (before the restore)';

/** The id of a forgotten ticket that could not be read at the restore, and that another has been given since. */
export const isReusedId = (ticket: string): boolean => ticket.endsWith(beforeRestore);

/** A post in one repository must never count for another's ticket. */
async function ticketMeantBy(
  db: Db,
  { ticket = null, repository, is_foreign }: Insertable<UnrecordedPost>,
): Promise<string | null> {
  if (!ticket || !repository || is_foreign) return ticket;
  const elsewhere = db.selectFrom('tickets').select('id').where('repository', '!=', repository);
  return (await elsewhere.where('id', '=', ticket).executeTakeFirst()) ? ticket + beforeRestore : ticket;
}

/** False if it was known. */
export async function addUnrecorded(db: Db, post: Insertable<UnrecordedPost>): Promise<boolean> {
  const insert = db
    .insertInto('unrecorded_posts')
    .values({ ...post, ticket: await ticketMeantBy(db, post) })
    .onConflict((conflict) => conflict.doNothing());
  return Boolean((await insert.executeTakeFirst()).numInsertedOrUpdatedRows);
}

/** Some sources show only the start of a key. */
export function unrecordedWithKey(db: Db, outgoingKey: string): Promise<UnrecordedPost | undefined> {
  const starts = Array.from(outgoingKey, (_, index) => outgoingKey.slice(0, index + 1));
  return db.selectFrom('unrecorded_posts').selectAll().where('key', 'in', starts).executeTakeFirst();
}

/** Posts that were made after a trigger, and cover it. One that does not say what it covers counts for its thread. */
function covering(db: Db, { id, thread, at }: Trigger): Posts {
  const key = repositoryOf(thread);
  const names = (tag: string): RawBuilder<boolean> => sql`instr(answers, ${tag}) > 0`;
  return db
    .selectFrom('unrecorded_posts')
    .selectAll()
    .where('at', '>=', Date.parse(at))
    .where((eb) =>
      eb.or([
        // Another repository has the same numbers, so its posts never count.
        ...(key
          ? [
              eb.and([eb('repository', '=', key), names(triggerTag(id, thread))]),
              eb.and([eb('repository', 'is', null), names(triggerTag(id))]),
            ]
          : [names(triggerTag(id))]),
        eb.and([eb('answers', 'is', null), eb('thread', '=', thread)]),
      ]),
    );
}

const isWorkerReply = ({ kind, ticket }: UnrecordedPost): boolean => kind === 'answer' && ticket !== null;

/**
 * The post that shows a trigger to be dealt with. An acknowledgement or a worker's reply may have been only a promise,
 * and counts only if this Steward can no longer keep that: it is another's, or its ticket is no longer followed.
 */
export async function answerTo(db: Db, trigger: Trigger): Promise<UnrecordedPost | undefined> {
  for (const post of await covering(db, trigger).execute()) {
    if (post.is_foreign || (post.kind !== 'acknowledgement' && !isWorkerReply(post))) return post;
    if (
      isWorkerReply(post) &&
      (await forgottenTickets(db).where('ticket', '=', post.ticket).executeTakeFirst())
    )
      return post;
  }
  return undefined;
}

export const answeredAt = ({ url, is_foreign }: Pick<UnrecordedPost, 'url' | 'is_foreign'>): string =>
  is_foreign
    ? `Another Steward has answered it: ${url}`
    : `It was answered in a time that the ledger has forgotten: ${url}`;

export async function workerReplyTo(db: Db, trigger: Trigger): Promise<UnrecordedPost | undefined> {
  return (await covering(db, trigger).where('is_foreign', '=', 0).orderBy('at').execute()).findLast(
    isWorkerReply,
  );
}

/** Oldest first. */
export function readForgottenPosts(db: Db, ticket: string): Promise<UnrecordedPost[]> {
  const posts = db
    .selectFrom('unrecorded_posts')
    .selectAll()
    .where('ticket', '=', ticket)
    .where('is_foreign', '=', 0);
  return posts
    .orderBy('at')
    .orderBy(sql`rowid`)
    .execute();
}

export async function hasRestedSince(db: Db, ticket: string, time: number): Promise<boolean> {
  return (await readForgottenPosts(db, ticket)).some(({ kind, at }) => comesToRest(kind) && at >= time);
}

/** The ticket that was last acknowledged on a thread. */
export async function acknowledgedOn(db: Db, thread: ThreadId): Promise<string | undefined> {
  const posts = db.selectFrom('unrecorded_posts').select('ticket').where('thread', '=', thread);
  const newest = posts.where('kind', '=', 'acknowledgement').orderBy('at', 'desc');
  return (await newest.executeTakeFirst())?.ticket ?? undefined;
}

/** Another Steward's acknowledgements no longer count as answers. Gives them as they were. */
export async function cancelForeignPromises(db: Db): Promise<UnrecordedPost[]> {
  const foreign = db.selectFrom('unrecorded_posts').selectAll().where('is_foreign', '=', 1);
  const posts = await foreign.where('kind', '=', 'acknowledgement').where('answers', '!=', '').execute();
  await db
    .updateTable('unrecorded_posts')
    .set({ answers: '' })
    .where('url', 'in', among(posts.map(({ url }) => url)))
    .execute();
  return posts;
}

/** Oldest first. Each is given once, and only when its ticket's repository has been read. */
export async function takeUnapplied(db: Db): Promise<UnrecordedPost[]> {
  const posts = db.updateTable('unrecorded_posts').set({ is_applied: 1 }).where('is_applied', '=', 0);
  const waiting = db
    .selectFrom('tickets')
    .innerJoin('repositories', 'repositories.key', 'tickets.repository')
    .select('tickets.id')
    .whereRef('tickets.id', '=', sql.ref('unrecorded_posts.ticket'))
    .where('repositories.state', '!=', 'served');
  const due = posts.where((eb) => eb.not(eb.exists(waiting)));
  return (await due.returningAll().execute()).sort((a, b) => a.at - b.at);
}

export async function highestUnrecordedTicket(db: Db): Promise<number> {
  const highest = sql<number | null>`max(cast(substr(ticket, 3) as integer))`.as('number');
  return (await db.selectFrom('unrecorded_posts').select(highest).executeTakeFirst())?.number ?? 0;
}

/** Those that came to rest, and that the ledger no longer has. */
function forgottenTickets(db: Db): Posts<{ ticket: string | null }> {
  const own = db.selectFrom('unrecorded_posts').select('ticket').where('is_foreign', '=', 0);
  return own.where('ticket', 'in', own.where('kind', 'in', restingKinds)).where(ticketIsGone());
}

/** The forgotten ticket that opened this pull request, while the request that would bring it back waits to be judged. */
export async function returningTicketOn(db: Db, pull: ThreadId): Promise<string | undefined> {
  const returning = await db
    .selectFrom('unrecorded_posts as found')
    .innerJoin('unrecorded_posts as promise', 'promise.ticket', 'found.ticket')
    .innerJoin('triggers', 'triggers.thread', 'promise.thread')
    .leftJoin('evals', 'evals.trigger', 'triggers.id')
    .select('found.ticket')
    .where('found.thread', '=', pull)
    .where('found.kind', '=', 'pull')
    .where(ticketIsGone('found'))
    .where('found.ticket', 'not in', forgottenTickets(db))
    .where('promise.kind', '=', 'acknowledgement')
    // An extension is acknowledged too, and two pull requests could then wait for each other.
    .where(
      'promise.at',
      '=',
      sql<number>`(select min(at) from unrecorded_posts where ticket = found.ticket and kind = 'acknowledgement')`,
    )
    .where('promise.is_foreign', '=', 0)
    .where('promise.thread', '!=', pull)
    .where((eb) => eb.or([eb('triggers.due_at', 'is not', null), eb('evals.state', '=', 'pending')]))
    .executeTakeFirst();
  return returning?.ticket ?? undefined;
}

/** A thread's forgotten tickets that a person had not stopped, newest first. */
export async function forgottenTicketsOn(db: Db, thread: ThreadId): Promise<string[]> {
  const stopped = db
    .selectFrom('unrecorded_posts')
    .select('ticket')
    .where('kind', '=', 'stopped')
    .where('is_foreign', '=', 0);
  const rows = forgottenTickets(db).where('thread', '=', thread).where('ticket', 'not in', stopped);
  return [...new Set((await rows.orderBy('at', 'desc').execute()).flatMap(({ ticket }) => ticket ?? []))];
}

/** The repository that a chat's thread had, where a forgotten ticket of that thread left a trace in one. */
export async function forgottenRepository(db: Db, thread: ThreadId): Promise<RepositoryKey | undefined> {
  const own = db.selectFrom('unrecorded_posts').where('is_foreign', '=', 0);
  const trace = await own
    .select('repository')
    .where('ticket', 'in', own.select('ticket').where('thread', '=', thread))
    .where(ticketIsGone())
    .where('repository', 'is not', null)
    .executeTakeFirst();
  return trace?.repository ?? undefined;
}

/** The newest pull request from a branch that this installation's ticket named. */
export async function findNewestPull(
  db: Db,
  repository: RepositoryKey,
  ticket: string,
): Promise<PullRequest | undefined> {
  const rows = await db
    .selectFrom('threads')
    .select('body')
    .where(sql`body ->> '$.pull.branch'`, 'like', `%${ticket}%`)
    .orderBy(sql`body ->> '$.pull.number'`)
    .execute();
  const installation = await readInstallation(db);
  const pulls = rows.flatMap(({ body }) => (repositoryOf(body.id) === repository && body.pull) || []);
  return pulls.findLast((pull) => ticketOfBranch(pull, installation) === ticket);
}

export async function forgottenProblems(db: Db): Promise<Problem[]> {
  const posts = await db
    .selectFrom('unrecorded_posts')
    .leftJoin('tickets', 'tickets.id', 'unrecorded_posts.ticket')
    .select(['url', 'ticket', 'at', 'tickets.id as known'])
    .where('is_foreign', '=', 0)
    .where('seen_at', '>', Date.now() - shownFor)
    .execute();
  const [first] = posts.sort((a, b) => a.at - b.at);
  if (!first) return [];
  const newest = new Map(posts.map((post) => [post.ticket ?? post.url, post]));
  const lines = [...newest.values()].map(({ ticket, known, url }) => {
    if (!ticket) return `An answer: ${url}`;
    return known ? `${ticket}, which carries on: ${url}` : `${ticket}, which is no longer followed: ${url}`;
  });
  const more = lines.length > listed ? [`And ${lines.length - listed} more.`] : [];
  const heading =
    `The ledger has forgotten what Steward did from ${isoTime(first.at)} on, as after a restore. ` +
    'What was answered is not done again. Write on a thread to have it taken up.';
  return [{ kind: 'forgotten', message: [heading, ...lines.slice(0, listed), ...more].join('\n') }];
}

export type UnannouncedPull = Pick<UnrecordedPost, 'repository' | 'thread' | 'url'>;

/** The pull requests of forgotten tickets that nobody on the forge had asked for. */
export function unannouncedPulls(db: Db): Promise<UnannouncedPull[]> {
  const announced = db
    .selectFrom('unrecorded_posts')
    .select('ticket')
    .where('kind', '=', 'acknowledgement')
    .where('ticket', 'is not', null);
  return db
    .selectFrom('unrecorded_posts')
    .select(['repository', 'thread', 'url'])
    .where('kind', '=', 'pull')
    .where('is_applied', '=', 1)
    .where('ticket', 'not in', announced)
    .where(ticketIsGone())
    .execute();
}
