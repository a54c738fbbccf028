// A login that is given up can be claimed by anyone, so the allow list means the account that first had it.
import { among, type Db } from './database.ts';
import type { Problem } from './problems.ts';

/** Whether this account is the pinned one. An old message may bear a login that its sender has since given up. */
export async function isPinnedTo(db: Db, source: string, login: string, id: string): Promise<boolean> {
  const row = db.selectFrom('logins').select('id').where('source', '=', source).where('login', '=', login);
  return (await row.executeTakeFirst())?.id === id || noteHolder(db, source, login, id);
}

/** Records who has a login now, and pins it at first sight. Says whether that is the pinned account. */
export async function noteHolder(db: Db, source: string, login: string, id: string): Promise<boolean> {
  const { holder } = await db
    .insertInto('logins')
    .values({ source, login, id })
    .onConflict((conflict) =>
      conflict.doUpdateSet((eb) => ({ holder: eb.fn<string | null>('nullif', [eb.val(id), 'logins.id']) })),
    )
    .returning('holder')
    .executeTakeFirstOrThrow();
  return holder === null;
}

/** A login that is taken off the list, and put on it again, means whoever has it then. */
export async function unpinAllBut(db: Db, source: string, allow: readonly string[]): Promise<void> {
  await db.deleteFrom('logins').where('source', '=', source).where('login', 'not in', among(allow)).execute();
}

export async function changedLogins(db: Db): Promise<Problem[]> {
  const rows = await db.selectFrom('logins').selectAll().where('holder', 'is not', null).execute();
  return rows.map(({ source, login, id, holder }) => ({
    kind: 'loginChanged',
    subject: `login/${source}/${login}`,
    message:
      `The login ${login} in policy.allow belonged to account ${id} on ${source}, and now to account ${holder ?? ''}, ` +
      'which it does not admit. Take it off the list and save. To allow the new account, then put it back.',
  }));
}
