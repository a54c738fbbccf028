import { apply } from './applying.ts';
import { writeFact } from './facts.ts';
import { byRival, findRival } from './rival.ts';
import { tagOf } from './stamps.ts';
import { mandateOf, subscribersOf } from './tickets.ts';
import { ring, type Tx } from './transaction.ts';
import { readTrigger } from './triggers.ts';
import { answeredAt, answerTo } from './unrecorded.ts';

/** The other Steward has been stopped, so what it had only promised falls to this one. False if there was no other. */
export async function settleRival(tx: Tx): Promise<boolean> {
  const { db, now } = tx;
  if (!(await findRival(db))) return false;
  await writeFact(db, 'rival', undefined);

  const promises = db.selectFrom('unrecorded_posts').selectAll().where('is_foreign', '=', 1);
  const acknowledgements = await promises
    .where('kind', '=', 'acknowledgement')
    .where('answers', '!=', '')
    .execute();
  for (const post of acknowledgements) {
    await db.updateTable('unrecorded_posts').set({ answers: '' }).where('url', '=', post.url).execute();
    // These are treated afresh, and filtered again if the other had finished them.
    await db
      .updateTable('triggers')
      .set({ state: 'new', due_at: now, standing: null, disposition: null, reason: null })
      .where('thread', '=', post.thread)
      .where('reason', '=', answeredAt(post))
      .execute();
    ring(tx, 'thread', post.thread);

    for (const { id, stop } of await subscribersOf(tx, post.thread)) {
      const { trigger } = await mandateOf(db, id);
      if (stop?.by !== byRival || !post.answers?.includes(tagOf(trigger))) continue;
      if (!(await answerTo(db, (await readTrigger(db, trigger)).body)))
        await apply(tx, id, undefined, { kind: 'reclaimed' });
    }
  }
  return true;
}
