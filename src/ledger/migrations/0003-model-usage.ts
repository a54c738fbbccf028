import { type Kysely, sql } from 'kysely';

const statements = `
create table model_requests (
  id text not null, account text not null, model text not null, input integer not null, output integer not null,
  cache_read integer not null, cache_write integer not null, cost real, is_estimated integer not null,
  at integer not null, primary key (account, id)
) strict;
create index model_requests_by_time on model_requests (at);

create table usage (
  account text primary key, cost real not null, requests integer not null default 0,
  unpriced integer not null default 0, estimated integer not null default 0, input integer not null default 0,
  output integer not null default 0, cache_read integer not null default 0, cache_write integer not null default 0,
  cost_at_cap real not null default 0
) strict, without rowid;
insert into usage (account, cost) select 'day/' || day, cost from spending;
insert into usage (account, cost) select 'all', total(cost) from spending;
insert into usage (account, cost, cost_at_cap)
  select id, body ->> '$.cost', iif(body ->> '$.hold.reason' like '%budgets.ticketCost%', body ->> '$.cost', 0)
  from tickets where body ->> '$.cost' > 0;
update tickets set body = json_remove(body, '$.cost');
drop table spending;

create table outages (
  caller text primary key, since integer not null, reason text not null, next_try integer not null,
  reset_at integer, woken_at integer not null
) strict;

create table model_faults (
  account text primary key, caller text not null, at integer not null, others_answered_at integer
) strict;

alter table evals add column waits_for text;
create index evals_waiting on evals (waits_for) where state = 'pending' and waits_for is not null
`;

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of statements.split(';')) await sql.raw(statement).execute(db);
}
