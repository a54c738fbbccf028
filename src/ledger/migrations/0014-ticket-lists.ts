import { type Kysely, sql } from 'kysely';

/** A trigram index finds nothing shorter than three characters, so it also gets the title with spaces between them. */
const indexed = (title: string): string => `${title} || (
  with recursive place(at) as (select 1 union all select at + 1 from place where at < length(${title}))
  select ' ' || group_concat(substr(${title}, at, 1), ' ') || ' ' from place
)`;

const countNew = `
  insert into ticket_counts values (new.repository, new.stage, coalesce(new.outcome, ''), 1, new.number)
    on conflict do update set count = count + 1, first = min(first, new.number);`;
const uncountOld = `
  update ticket_counts set count = count - 1
    where repository = old.repository and stage = old.stage and outcome = coalesce(old.outcome, '');`;
const indexNew = `insert into ticket_titles (rowid, title) values (new.number, ${indexed('new.title')});`;
const unindexOld = 'delete from ticket_titles where rowid = old.number;';

const statements = [
  'create index tickets_by_stage on tickets (stage, number)',
  'create index tickets_by_repository_and_stage on tickets (repository, stage, number)',
  'create index evals_would_accept_by_repository on evals (repository, id) where would_accept = 1',

  `alter table receipts add column place text
    generated always as (substr(thread, 1, instr(thread, iif(thread glob '*:[0-9]*/*', '/', ':')) - 1))`,
  `create index receipts_failing on receipts (place)
    where due_at is not null and json_extract(body, '$.failures') >= 3`,

  `create table ticket_counts (
    repository text not null, stage text not null, outcome text not null, count integer not null, first integer not null,
    primary key (stage, outcome, repository)
  ) strict, without rowid`,
  `insert into ticket_counts
    select repository, stage, coalesce(outcome, ''), count(*), min(number) from tickets group by 1, 2, 3`,

  `create virtual table ticket_titles
    using fts5(title, tokenize = trigram, detail = none, content = '', contentless_delete = 1)`,
  `insert into ticket_titles (rowid, title) select number, ${indexed('title')} from tickets order by number`,

  `create trigger ticket_listed after insert on tickets begin ${countNew} ${indexNew} end`,
  `create trigger ticket_unlisted after delete on tickets begin ${uncountOld} ${unindexOld} end`,
  `create trigger ticket_recounted after update of repository, stage, outcome on tickets
    when (old.repository, old.stage, old.outcome) is not (new.repository, new.stage, new.outcome)
    begin ${uncountOld} ${countNew} end`,
  `create trigger ticket_retitled after update of title on tickets when old.title != new.title
    begin ${unindexOld} ${indexNew} end`,
];

export async function up(db: Kysely<unknown>): Promise<void> {
  for (const statement of statements) await sql.raw(statement).execute(db);
}
