import { type Kysely, sql } from 'kysely';

const tables = `
create table audit (
  seq integer primary key autoincrement, at integer not null, who text not null collate nocase, person_id text,
  way text not null, action text not null, ticket text, repository text, subject text, detail text, url text, key text,
  name text collate nocase generated always as (substr(who, instr(who, ':') + 1))
) strict;
create unique index audit_by_key on audit (key, action) where key is not null;
create index audit_by_time on audit (at);
create index audit_by_name on audit (name, at);
create index audit_by_way on audit (way, at);
create index audit_by_action on audit (action, at);
create index audit_by_ticket on audit (ticket, at);
create index audit_by_name_and_action on audit (name, action, at);
create index audit_by_repository_and_action on audit (repository, action, at);
create index audit_by_repository_and_way on audit (repository, way, at);
create index audit_by_repository on audit (repository, at)`;

// What an older ledger knows. It has the message of whatever was done in a thread, but not who the operator was,
// nor whether they used the command line, the panel or Temporal.
const source = `triggers.body ->> '$.sender.source'`;
const person = `
  iif(coalesce(${source}, 'operator') = 'operator', 'operator', ${source} || ':' || (triggers.body ->> '$.sender.login')),
  iif(${source} = 'operator', null, triggers.body ->> '$.sender.id'),
  case when ${source} in ('github', 'gitea') then 'thread' when ${source} != 'operator' then 'chat' else 'unknown' end`;

const shortened = (text: string): string =>
  `iif(length(${text}) > 1000, substr(${text}, 1, 999) || '…', nullif(${text}, ''))`;

const asks = `
select mandates.at, ${person}, 'ask', ticket, tickets.repository, null, ${shortened(`triggers.body ->> '$.text'`)}, url, triggers.id
from mandates join triggers on triggers.id = mandates.trigger join tickets on tickets.id = ticket
where mandates.body ->> '$.strength' = 'explicit' and triggers.body ->> '$.kind' = 'message'`;

// A command's event has its message's id. A stop that the router decided on has that id and "/stop".
const commands = `
select events.at, ${person}, iif(kind = 'approved', 'approve', kind), ticket, tickets.repository, null,
  ${shortened(`events.body ->> '$.text'`)}, url, triggers.id
from events join tickets on tickets.id = ticket
  left join triggers on triggers.id = iif(events.id like '%/stop', substr(events.id, 1, length(events.id) - 5), events.id)
where kind in ('stop', 'retry', 'approved') and (triggers.id is not null or events.body ->> '$.by' = 'the operator')`;

const replies = `
select events.at, ${person}, 'reply', ticket, tickets.repository, null, ${shortened(`triggers.body ->> '$.text'`)}, url, triggers.id
from events join tickets on tickets.id = ticket join triggers on triggers.id = events.id
where kind = 'heard' and ${source} = 'operator'`;

const prompts = `
select at, 'operator', null, 'unknown',
  case when summary like 'Reset %' then 'prompt.reset' when summary like 'Restored %' then 'prompt.restore' else 'prompt.save' end,
  null, null, iif(summary like 'Restored %', null, substr(summary, 7)), summary || ', as revision ' || revision || '.', null, null
from prompts`;

const policies = `select at, 'operator', null, 'settings', 'policy.change', null, null, version, null, null, null from policies`;

const history = `
insert or ignore into audit (at, who, person_id, way, action, ticket, repository, subject, detail, url, key)
${[policies, prompts, asks, replies, commands].join(' union all ')} order by 1`;

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of [...tables.split(';'), history]) await sql.raw(statement).execute(db);
}
