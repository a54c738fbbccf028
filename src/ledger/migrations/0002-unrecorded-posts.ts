import { createHash } from 'node:crypto';
import { type Kysely, sql } from 'kysely';

const statements = `
insert into facts values (
  'since', cast(coalesce((select min(at) from policies), unixepoch('subsec') * 1000) as integer)
);

create table hints (
  seq integer primary key autoincrement, source text not null, hint text not null, at integer not null,
  unique (source, hint)
) strict;

create table unrecorded_posts (
  url text primary key, thread text not null, key text not null, ticket text, kind text not null, answers text,
  text text not null, is_foreign integer not null, is_applied integer not null, at integer not null,
  seen_at integer not null
) strict;
create index unrecorded_posts_by_time on unrecorded_posts (at);
create index unrecorded_posts_by_thread on unrecorded_posts (thread);
create index unrecorded_posts_by_sight on unrecorded_posts (seen_at);
create index unrecorded_posts_by_ticket on unrecorded_posts (ticket);
create index unrecorded_posts_by_key on unrecorded_posts (key);

create table logins (
  source text not null, login text not null, id text not null, holder text, primary key (source, login)
) strict;
insert or ignore into logins (source, login, id)
  select body ->> '$.sender.source', lower(body ->> '$.sender.login'), body ->> '$.sender.id' from triggers
  where standing = 'allowed' and body ->> '$.sender.source' = 'github' order by seq;

alter table triggers add column recipient text;
alter table triggers add column is_expired integer not null default 0;
create index triggers_to_expire on triggers (at) where disposition = 'filtered' and is_expired = 0;

alter table tickets add column requester_standing text;
update tickets set requester_standing = 'outsider' where id in (
  select ticket from events where kind = 'policyChanged' and body like '%The gate no longer admits%not allowed%'
);
update tickets set body = json_set(body, '$.spent.interruptions', 0);

create index holdings_by_ticket on holdings (ticket);

alter table receipts add column outgoing_key text not null default '';
create index receipts_by_outgoing_key on receipts (outgoing_key)
`;

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of statements.split(';')) await sql.raw(statement).execute(db);

  const { rows } = await sql<{ key: string; installation: string }>`
    select key, (select value from facts where name = 'installation') as installation from receipts`.execute(
    db,
  );
  for (const { key, installation } of rows) {
    const outgoing = createHash('sha256')
      .update(JSON.stringify([installation, key]))
      .digest('hex')
      .slice(0, 32);
    await sql`update receipts set outgoing_key = ${outgoing} where key = ${key}`.execute(db);
  }
}
