import { type Kysely, sql } from 'kysely';

const tellOfTicket = `
  insert into feed (at, type, repository, ticket, stage, outcome)
    values (new.changed_at, 'ticket', new.repository, new.id, new.stage, new.outcome);`;

const statements = [
  `create table api_tokens (
    seq integer primary key, name text not null, hash text not null unique, body text not null,
    created_at integer not null, used_at integer, revoked_at integer, revoked_why text
  ) strict`,
  'create unique index api_tokens_in_force on api_tokens (name) where revoked_at is null',

  `create table idempotency_keys (
    caller text not null, key text not null, step integer not null, fingerprint text not null, body text not null,
    at integer not null, primary key (caller, key, step)
  ) strict`,
  'create index idempotency_keys_by_time on idempotency_keys (at)',

  `create table feed (
    seq integer primary key, at integer not null, type text not null, repository text, ticket text, stage text,
    outcome text, event integer, trigger text, decision text
  ) strict`,
  `create trigger feed_ticket_opened after insert on tickets begin ${tellOfTicket} end`,
  `create trigger feed_ticket_moved after update of stage, outcome on tickets
    when (old.stage, old.outcome) is not (new.stage, new.outcome) begin ${tellOfTicket} end`,
  `create trigger feed_timeline after insert on events begin
    insert into feed (at, type, repository, ticket, event)
      values (new.at, 'timeline', (select repository from tickets where id = new.ticket), new.ticket, new.seq);
  end`,
  `create trigger feed_decision after update of state on evals
    when new.state in ('decided', 'unavailable') and old.state != new.state begin
    insert into feed (at, type, repository, trigger, decision)
      values (cast(unixepoch('subsec') * 1000 as integer), 'decision', new.repository, new.trigger,
        iif(new.state = 'decided', new.body ->> 'kind', new.state));
  end`,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of statements) await sql.raw(statement).execute(db);
}
