import { type Kysely, sql } from 'kysely';

const statements = `
create table facts (name text primary key, value text not null) strict;
insert into facts values ('installation', lower(hex(randomblob(8))));

create table sources (
  name text primary key, cursor text not null, poll text not null, read_at integer not null, stale_at integer
) strict;

create table threads (id text primary key, url text not null, body text not null) strict;
create index threads_by_url on threads (url);

create table skipped (id text primary key, thread text, reason text not null, at integer not null) strict;
create index skipped_by_thread on skipped (thread);
create index skipped_by_time on skipped (at);

create table triggers (
  seq integer primary key, id text not null unique, thread text not null, url text not null, body text not null,
  state text not null, due_at integer, standing text, disposition text, reason text, policy_version text,
  pull_head text, at integer not null default 0
) strict;
create index triggers_by_thread on triggers (thread, seq);
create index triggers_by_url on triggers (url);
create index triggers_untreated on triggers (thread, seq) where due_at is not null;

create table evals (
  id integer primary key, trigger text not null references triggers (id), thread text not null,
  purpose text not null, strength text not null, state text not null, tries integer not null default 0,
  body text, settles_at integer, would_accept integer not null default 0, reason text,
  policy_version text not null, prompt_revision integer, at integer not null
) strict;
create index evals_by_trigger on evals (trigger);
create index evals_would_accept on evals (id) where would_accept = 1;
create index evals_by_state on evals (state, thread);

create table tickets (
  id text primary key, number integer not null unique, trigger text not null unique references triggers (id),
  title text not null, stage text not null, outcome text, slot text not null, slot_since integer not null,
  runner text, by_person integer not null, active integer not null, due_at integer, batch_out integer not null,
  has_directory integer not null, opened_at integer not null, changed_at integer not null, body text not null
) strict;
create index tickets_by_outcome on tickets (outcome, number);
create index tickets_by_slot on tickets (slot, slot_since);
create index tickets_active on tickets (active);
create index tickets_due on tickets (due_at) where due_at is not null;
create index tickets_with_directory on tickets (has_directory, stage, changed_at);

create table mandates (
  seq integer primary key, ticket text not null references tickets (id),
  trigger text not null unique references triggers (id), body text not null, at integer not null
) strict;
create index mandates_by_ticket on mandates (ticket);

create table subscriptions (
  thread text not null, ticket text not null references tickets (id), primary key (thread, ticket)
) strict;
create index subscriptions_by_ticket on subscriptions (ticket);

create table holdings (
  trigger text not null references triggers (id), ticket text not null references tickets (id),
  state text not null, reason text, primary key (trigger, ticket)
) strict;

create table events (
  seq integer primary key, ticket text not null references tickets (id), id text not null, kind text not null,
  body text not null, at integer not null, unique (ticket, id)
) strict;
create index events_by_ticket on events (ticket, seq);
create index events_by_kind on events (ticket, kind);

create table receipts (
  seq integer primary key, key text not null unique, thread text not null, ticket text references tickets (id),
  body text not null, due_at integer, at integer not null
) strict;
create index receipts_by_thread on receipts (thread, seq);
create index receipts_by_ticket on receipts (ticket);
create index receipts_pending on receipts (thread, seq) where due_at is not null;

create table policies (seq integer primary key, version text not null unique, body text not null, at integer not null) strict;

create table prompts (revision integer primary key, body text not null, summary text not null, at integer not null) strict;

create table problems (key text primary key, kind text not null, message text not null, at integer not null) strict;

create table runners (
  name text primary key, boot text not null, max_workers integer not null, seen_at integer not null,
  lost_at integer not null
) strict;

create table spending (day text primary key, cost real not null) strict
`;

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of statements.split(';')) await sql.raw(statement).execute(db);
}
