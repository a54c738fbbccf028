import { sql } from 'kysely';
import { Trials } from '../../src/app/trials/trials.ts';
import { supervised, Undecided } from '../../src/runner/router.ts';
import { acceptance } from './parts.ts';

/** With a router that accepts whatever it may. */
export function trialsThatAccept(operator) {
  async function judge(request) {
    await request.callTool({ tool: 'decide', input: acceptance });
    if (!request.decided()) throw new Undecided('it was refused.');
    return {};
  }
  const routersFor = async (model) => ({
    ...{ models: [model ?? 'a/b'], atOnce: 1, close: async () => {} },
    of: async () => supervised({ kind: 'direct', judge }, String),
  });
  return new Trials({ ...operator, routersFor });
}

/** What it gives names the ledger's tables that have changed since. */
export async function watchTables(db) {
  async function contents() {
    const { rows } = await sql`
      select name from sqlite_master where type = 'table' and name not like 'sqlite%' order by name`.execute(
      db,
    );
    const read = async (name) =>
      JSON.stringify((await sql`select * from ${sql.table(name)}`.execute(db)).rows);
    return new Map(await Promise.all(rows.map(async ({ name }) => [name, await read(name)])));
  }
  const before = await contents();
  return async () =>
    [...(await contents())].flatMap(([name, rows]) => (rows === before.get(name) ? [] : name));
}
