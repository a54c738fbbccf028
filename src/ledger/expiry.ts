import { setImmediate } from 'node:timers/promises';
import { sql } from 'kysely';
import type { Trigger } from '../domain/trigger.ts';
import type { Ledger } from './ledger.ts';

const batchSize = 500;

/** Drops the text of filtered triggers from before this time. Their ids stay, so that none is read as new again. */
export async function expireFilteredTriggers(ledger: Ledger, before: number): Promise<void> {
  for (let expired = batchSize; expired === batchSize; await setImmediate()) {
    expired = await ledger.transact(async ({ db }) => {
      const rows = await db
        .selectFrom('triggers')
        .select(['id', 'body'])
        .where('disposition', '=', sql.lit('filtered'))
        .where('is_expired', '=', sql.lit(0))
        .where('at', '<', before)
        .limit(batchSize)
        .execute();
      for (const { id, body } of rows) {
        const reason = 'It was filtered, and is older than `keepRecords`.';
        const change = { body: JSON.stringify(withoutText(body)), reason, is_expired: 1 } as const;
        await db.updateTable('triggers').set(change).where('id', '=', id).execute();
      }
      return rows.length;
    });
  }
}

/** Removes the rows of model requests from before this time, and old faults. The totals keep what they cost. */
export async function expireModelRequests(ledger: Ledger, before: number): Promise<void> {
  // A record that is delivered late must still find the row that it replaces.
  const cutOff = Math.min(before, Date.now() - 24 * 3_600_000);
  await ledger.db.deleteFrom('model_faults').where('at', '<', cutOff).execute();
  for (let expired = batchSize; expired === batchSize; await setImmediate()) {
    const old = sql`(select rowid from model_requests where at < ${cutOff} limit ${batchSize})`;
    const removal = ledger.db.deleteFrom('model_requests').where(sql`rowid`, 'in', old);
    expired = Number((await removal.executeTakeFirstOrThrow()).numDeletedRows);
  }
}

export async function expireAuditEntries({ db }: Ledger, before: number): Promise<void> {
  for (let expired = batchSize; expired === batchSize; await setImmediate()) {
    const old = db.selectFrom('audit').select('seq').where('at', '<', before).limit(batchSize);
    expired = Number(
      (await db.deleteFrom('audit').where('seq', 'in', old).executeTakeFirstOrThrow()).numDeletedRows,
    );
  }
}

/** A source still needs to know whom a message addressed and which inline comments it had, to tell what an edit adds. */
function withoutText(trigger: Trigger): Trigger {
  if (trigger.kind === 'ci')
    return { ...trigger, failures: trigger.failures.map((failure) => ({ ...failure, log: '' })) };
  if (trigger.kind !== 'message') return trigger;
  const { kind, id, thread, url, at, sender, scope, addressee, review } = trigger;
  const comments =
    review?.comments.map(({ id, anchor }) => ({ id, anchor, path: '', line: null, text: '' })) ?? [];
  return {
    kind,
    id,
    thread,
    url,
    at,
    sender,
    scope,
    addressee,
    text: '',
    review: review && { ...review, comments },
  };
}
