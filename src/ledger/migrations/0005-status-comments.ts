import { type Kysely, sql } from 'kysely';

// Acknowledgements that were posted earlier get no row, and stay as they are.
const statements = `
create table ticket_progress (ticket text primary key, body text not null) strict;
create table status_comments (
  receipt text primary key, ticket text not null, body text not null, due_at integer
) strict;
create index status_comments_by_ticket on status_comments (ticket);
create index status_comments_due on status_comments (due_at) where due_at is not null
`;

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of statements.split(';')) await sql.raw(statement).execute(db);
}
