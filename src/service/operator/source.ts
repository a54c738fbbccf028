import type { Source } from '../../intake/source.ts';
import type { Db } from '../../ledger/database.ts';
import { findThread } from '../../ledger/triggers.ts';
import { operatorSource } from '../../sources/operator/index.ts';
import { repliesOn } from '../queries/replies.ts';

export function openOperatorSource(db: Db): Source {
  return operatorSource(async (id) => {
    const thread = await findThread(db, id);
    if (!thread) return undefined;
    const triggers = await db
      .selectFrom('triggers')
      .select('body')
      .where('thread', '=', id)
      .orderBy('seq')
      .execute();
    const sent = (await repliesOn(db, id)).filter(({ state }) => state === 'sent');
    return {
      thread,
      messages: triggers.flatMap(({ body }) => (body.kind === 'message' ? [body] : [])),
      replies: sent.map(({ key, at, text }) => ({ id: key, at, text })),
    };
  });
}
