// What Steward's account has posted and this ledger has no receipt for: it was restored, or there is a second Steward.
import { type Insertable, sql } from 'kysely';
import { ticketOfBranch } from '../domain/opening.ts';
import type { PullRequest, ThreadId } from '../domain/thread.ts';
import { isoTime } from '../domain/time.ts';
import type { Trigger } from '../domain/trigger.ts';
import type { Db } from './database.ts';
import { installationOf } from './facts.ts';
import type { Problem } from './problems.ts';
import type { Schema } from './schema.ts';
import { tagOf } from './stamps.ts';

export type UnrecordedPost = Schema['unrecorded_posts'];

/** After one of these, a ticket waits for a person or has ended. */
export const restingKinds = ['result', 'question', 'blocked', 'failed', 'stopped'] as const;

const shownFor = 24 * 3_600_000;
const listed = 100;

/** False if it was known. */
export async function addUnrecorded(db: Db, post: Insertable<UnrecordedPost>): Promise<boolean> {
  const insert = db
    .insertInto('unrecorded_posts')
    .values(post)
    .onConflict((conflict) => conflict.doNothing());
  return Boolean((await insert.executeTakeFirst()).numInsertedOrUpdatedRows);
}

/** Some sources show only the start of a key. */
export function unrecordedWithKey(db: Db, outgoingKey: string): Promise<UnrecordedPost | undefined> {
  const starts = Array.from(outgoingKey, (_, index) => outgoingKey.slice(0, index + 1));
  return db.selectFrom('unrecorded_posts').selectAll().where('key', 'in', starts).executeTakeFirst();
}

/**
 * The post that shows a trigger to be dealt with. One that does not say what it answers counts for all before it on
 * its thread. An acknowledgement counts only if it is another Steward's: this one must still do what it promised.
 */
export function answerTo(db: Db, { id, thread, at }: Trigger): Promise<UnrecordedPost | undefined> {
  return db
    .selectFrom('unrecorded_posts')
    .selectAll()
    .where('at', '>=', Date.parse(at))
    .where((eb) => eb.or([eb('kind', '!=', 'acknowledgement'), eb('is_foreign', '=', 1)]))
    .where((eb) =>
      eb.or([
        eb(sql`instr(answers, ${tagOf(id)})`, '>', 0),
        eb.and([eb('answers', 'is', null), eb('thread', '=', thread)]),
      ]),
    )
    .executeTakeFirst();
}

/** Oldest first. Each is given once. */
export async function takeUnapplied(db: Db): Promise<UnrecordedPost[]> {
  const posts = db.updateTable('unrecorded_posts').set({ is_applied: 1 }).where('is_applied', '=', 0);
  return (await posts.returningAll().execute()).sort((a, b) => a.at - b.at);
}

export async function highestUnrecordedTicket(db: Db): Promise<number> {
  const highest = sql<number | null>`max(cast(substr(ticket, 3) as integer))`.as('number');
  return (await db.selectFrom('unrecorded_posts').select(highest).executeTakeFirst())?.number ?? 0;
}

/** The newest ticket of a thread that came to rest, and that the ledger no longer has. */
export async function forgottenTicketOn(db: Db, thread: ThreadId): Promise<string | undefined> {
  const own = db.selectFrom('unrecorded_posts').select('ticket').where('is_foreign', '=', 0);
  const row = await own
    .where('thread', '=', thread)
    .where('ticket', 'in', own.where('kind', 'in', restingKinds))
    .where('ticket', 'not in', db.selectFrom('tickets').select('id'))
    .orderBy('at', 'desc')
    .executeTakeFirst();
  return row?.ticket ?? undefined;
}

/** The newest pull request from a branch that this installation's ticket named. */
export async function newestPullOf(db: Db, ticket: string): Promise<PullRequest | undefined> {
  const rows = await db
    .selectFrom('threads')
    .select('body')
    .where(sql`body ->> '$.pull.branch'`, 'like', `steward/${ticket}-%`)
    .orderBy(sql`body ->> '$.pull.number'`)
    .execute();
  const installation = await installationOf(db);
  const pulls = rows.flatMap(({ body }) => body.pull ?? []);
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
