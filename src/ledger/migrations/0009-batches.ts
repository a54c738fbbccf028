import { type Kysely, sql } from 'kysely';

const statements = `
create table batches (
  id text primary key, number integer not null unique, key text unique, state text not null,
  is_open integer not null, opened_at integer not null, body text not null, request text not null
) strict;
create index batches_by_state on batches (state, number);
create index batches_open on batches (is_open, number);

create table batch_members (
  batch text not null references batches (id), position integer not null, repository text not null,
  state text not null, has_verdict integer not null default 0, trigger text unique, ticket text unique,
  pull text, detail text, primary key (batch, position)
) strict;
create index batch_members_by_state on batch_members (batch, state, position);
create index batch_members_judging on batch_members (batch) where state = 'judging';

alter table tickets add column batch text
`;

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of statements.split(';')) await sql.raw(statement).execute(db);
}
