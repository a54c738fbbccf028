import { type Kysely, sql } from 'kysely';

const statements = `
create table schedules (id text primary key, body text not null, due_at integer not null) strict;
create table firings (
  seq integer primary key, schedule text not null, time integer not null, repository text, trigger text,
  body text not null, at integer not null, unique (schedule, time)
) strict;
create index firings_by_schedule on firings (schedule, seq)
`;

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of statements.split(';')) await sql.raw(statement).execute(db);
}
