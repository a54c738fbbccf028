import { type Kysely, sql } from 'kysely';

const statements = `
alter table problems add column subject text;
alter table problems add column repository text;

create table receivers (id text primary key, body text not null) strict;
create table concerns (
  receiver text not null references receivers (id) on delete cascade, key text not null, body text not null,
  primary key (receiver, key)
) strict;
create table notifications (
  seq integer primary key, id text not null unique,
  receiver text not null references receivers (id) on delete cascade, body text not null, at integer not null,
  due_at integer not null, failures integer not null default 0, misses integer, reason text
) strict;
create index notifications_by_receiver on notifications (receiver, seq);
create index notifications_by_failures on notifications (failures)
`;

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of statements.split(';')) await sql.raw(statement).execute(db);
}
