import { type Kysely, sql } from 'kysely';

const statements = `
create table audit (
  seq integer primary key autoincrement, at integer not null, who text not null collate nocase, person_id text,
  way text not null, action text not null, ticket text, repository text, subject text, detail text, url text, key text
) strict;
create unique index audit_by_key on audit (key, action) where key is not null;
create index audit_by_time on audit (at);
create index audit_by_who on audit (who, at);
create index audit_by_way on audit (way, at);
create index audit_by_action on audit (action, at);
create index audit_by_ticket on audit (ticket, at);
create index audit_by_repository on audit (repository, at)
`;

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of statements.split(';')) await sql.raw(statement).execute(db);
}
