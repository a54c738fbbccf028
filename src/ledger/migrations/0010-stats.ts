import { type Kysely, sql } from 'kysely';

const markDue = (ticket: string): string =>
  `begin insert into stats_due select id from tickets where id = ${ticket} on conflict do nothing; end`;

// The triggers note which tickets the totals are behind on. Every ticket that is stored already starts out so.
const statements = [
  'create table stats_due (ticket text primary key) strict, without rowid',
  'insert into stats_due select id from tickets',
  'create table ticket_stats (ticket text primary key, body text not null) strict',
  `create table stats_totals (
    days integer not null, start integer not null, repository text not null, model text not null,
    revision integer not null, body text not null, primary key (days, start, repository, model, revision)
  ) strict`,
  `create trigger stats_after_ticket after insert on tickets ${markDue('new.id')}`,
  `create trigger stats_after_event after insert on events ${markDue('new.ticket')}`,
  // A stopped ticket gets no event when its pull request is merged or closed.
  `create trigger stats_after_pull after insert on triggers when new.body ->> 'kind' = 'pull' begin
    insert into stats_due select ticket from subscriptions where thread = new.thread on conflict do nothing;
  end`,
  `create trigger stats_after_request after insert on model_requests ${markDue('new.account')}`,
  `create trigger stats_after_reply after update on receipts when new.due_at is null ${markDue('new.ticket')}`,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of statements) await sql.raw(statement).execute(db);
}
