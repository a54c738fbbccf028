// The ledger as a token that is limited to repositories sees it. Every query that is given this view, and every
// error that is worded from one, then knows nothing of the others, whether or not its author thought of tokens.
import {
  CompiledQuery,
  type DatabaseConnection,
  DummyDriver,
  Kysely,
  type QueryResult,
  SqliteAdapter,
  SqliteIntrospector,
  SqliteQueryCompiler,
} from 'kysely';
import type { RepositoryKey } from '../domain/repository.ts';
import type { Db } from './database.ts';
import type { Schema } from './schema.ts';

/** The `+` keeps SQLite from choosing an index for this test, so each query keeps the plan that it has without it. */
const own = '+repository in reachable';

/** What `repositoryOf` gives for a forge's thread. */
const keyInId = `substr(id, 1, instr(id, iif(id glob '*:[0-9]*/*', '/', ':')) - 1)`;

/** All that can be found by a name or listed. The other tables are reached only through these. */
const conditions = {
  repositories: '+key in reachable',
  tickets: own,
  ticket_counts: own,
  triggers: own,
  evals: own,
  audit: own,
  subscriptions: `exists (select 1 from main.tickets where id = ticket and ${own})`,
  threads: `${keyInId} in reachable or exists (select 1 from main.triggers where thread = threads.id and ${own})`,
} satisfies Partial<Record<keyof Schema, string>>;

/** Within one statement, a common table expression hides the table whose name it has. */
const tables = [
  'reachable as (select value from json_each(?))',
  ...Object.entries(conditions).map(
    ([table, condition]) => `${table} as not materialized (select * from main.${table} where ${condition})`,
  ),
].join(', ');

function narrowed({ sql, parameters }: CompiledQuery, keys: string): CompiledQuery {
  const opening = /^\s*(?:with\s+(recursive\s+)?|(?=select\b))/i.exec(sql);
  if (!opening) throw new Error(`A limited token's view of the ledger takes only selects, and not: ${sql}`);
  const [written, recursive = ''] = opening;
  const rest = `${written.trim() ? ',' : ''} ${sql.slice(written.length)}`;
  return CompiledQuery.raw(`with ${recursive}${tables}${rest}`, [keys, ...parameters]);
}

class NarrowingDriver extends DummyDriver {
  readonly #connection: DatabaseConnection;

  constructor(db: Db, repositories: readonly RepositoryKey[]) {
    super();
    const keys = JSON.stringify(repositories);
    this.#connection = {
      executeQuery: <Row>(query: CompiledQuery): Promise<QueryResult<Row>> =>
        db.executeQuery<Row>(narrowed(query, keys)),
      streamQuery() {
        throw new Error("A limited token's view of the ledger streams no query.");
      },
    };
  }

  override acquireConnection(): Promise<DatabaseConnection> {
    return Promise.resolve(this.#connection);
  }
}

export function limitedView(db: Db, repositories: readonly RepositoryKey[]): Db {
  return new Kysely<Schema>({
    dialect: {
      createDriver: () => new NarrowingDriver(db, repositories),
      createAdapter: () => new SqliteAdapter(),
      createQueryCompiler: () => new SqliteQueryCompiler(),
      createIntrospector: (view) => new SqliteIntrospector(view),
    },
  });
}
