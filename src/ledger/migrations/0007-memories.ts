import { type Kysely, sql } from 'kysely';

const statements = `
create table memories (
  number integer primary key, repository text not null, state text not null, text text not null,
  who text, url text, chat text, ticket text, receipt text, at integer not null
) strict;
create index memories_of_repository on memories (repository, number) where state != 'forgotten';
create index memories_standing on memories (number) where state != 'forgotten';
create index memories_proposed on memories (number) where state = 'proposed';
create index memories_of_ticket on memories (ticket) where ticket is not null;
alter table evals add column memories text
`;

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of statements.split(';')) await sql.raw(statement).execute(db);
}
