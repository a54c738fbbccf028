import { sql } from 'kysely';
import { failuresBeforePassing } from '../domain/receipt.ts';
import { repositoryOf } from '../domain/repository.ts';
import { among, type Db } from './database.ts';
import type { Problem } from './problems.ts';
import { unservedAmong } from './repositories.ts';

/** More than this many in one repository or chat are one problem, as in an outage. */
const mostNamed = 3;

/** Word for word the condition of the index `receipts_failing`, so that counting reads no receipt. */
const isFailing = sql<boolean>`due_at is not null and json_extract(body, '$.failures') >= ${sql.lit(failuresBeforePassing)}`;

export async function failingReplies(db: Db): Promise<Problem[]> {
  const failing = db.selectFrom('receipts').where(isFailing);
  const counted = await failing
    .select(({ fn }) => ['place', fn.countAll<number>().as('count'), fn.min('seq').as('oldest')])
    .groupBy('place')
    .execute();
  if (counted.length === 0) return [];
  // Those wait for their repository, which is the one problem.
  const unserved = await unservedAmong(
    db,
    counted.map(({ place }) => place),
  );
  const served = counted.filter(({ place }) => !unserved.has(place));
  const few = served.filter(({ count }) => count <= mostNamed).map(({ place }) => place);
  const many = new Map(served.filter(({ count }) => count > mostNamed).map((one) => [one.oldest, one.count]));

  const columns = ['seq', 'place', 'thread', 'body'] as const;
  const rows = await failing
    .select(columns)
    .where('place', 'in', among(few))
    .unionAll(
      db
        .selectFrom('receipts')
        .select(columns)
        .where('seq', 'in', among([...many.keys()])),
    )
    .execute();
  return rows
    .sort((a, b) => a.seq - b.seq)
    .map(({ seq, place, thread, body }) => {
      const count = many.get(seq);
      const others = count ? `, and ${count - 1} later replies there fail too` : '';
      return {
        kind: 'replyFailing',
        subject: `replies/${count ? place : thread}`,
        repository: repositoryOf(thread),
        message: `The ${body.content.kind} for ${body.ticket ?? thread} has failed ${body.failures} times${others}: ${body.reason ?? ''}`,
      };
    });
}
