import { type Kysely, sql } from 'kysely';

// An older ledger served one repository, whose key is its forge's name. So none of its ids changes.
const forge = `coalesce((select name from sources where name = 'gitea'), 'github')`;
const ofThread = `iif(thread like ${forge} || ':%', ${forge}, null)`;

const statements = `
create table repositories (
  key text primary key, forge text not null, id text not null, name text not null, former_names text not null,
  is_private integer not null default 1, state text not null, since integer not null, granted_at integer not null default 0,
  body text, unique (forge, id)
) strict;
insert into repositories (key, forge, id, name, former_names, state, since)
  select ${forge}, ${forge}, value, lower(coalesce((select value from facts where name = 'repository'), '')), '[]',
    'served', 0
  from facts where name = 'repositoryId';
delete from facts where name in ('repositoryId', 'repository');

alter table tickets add column repository text not null default '';
update tickets set repository = ${forge}, body = json_set(body, '$.repository', ${forge});
create index tickets_by_repository on tickets (repository, number);
create index tickets_open_by_repository on tickets (repository, outcome, number);

alter table triggers add column repository text;
update triggers set repository = ${forge};
create index triggers_by_repository on triggers (repository, seq);

alter table evals add column repository text;
update evals set repository = ${forge};
create index evals_by_repository on evals (repository, id);

alter table model_requests add column repository text;
update model_requests set repository = ${forge};
insert into usage select account || '/' || ${forge}, cost, requests, unpriced, estimated, input, output, cache_read,
  cache_write, cost_at_cap from usage where account like 'day/%';

update facts set name = 'rival/' || ${forge} where name = 'rival';

alter table unrecorded_posts add column repository text;
update unrecorded_posts set repository = ${ofThread}
`;

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of statements.split(';')) await sql.raw(statement).execute(db);
}
