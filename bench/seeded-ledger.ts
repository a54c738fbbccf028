// A ledger of a year's tickets in 100 repositories. A few are made by Steward's own code, and SQL copies those.
import { createHash } from 'node:crypto';
import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import Database from 'better-sqlite3';
import { sql } from 'kysely';
import { statePaths } from '../src/config/state-paths.ts';
import { idPrefixOf } from '../src/domain/repository.ts';
import { recordAct } from '../src/ledger/audit.ts';
import { createDatabase } from '../src/ledger/database.ts';
import { expireFeed, feedKeptFor } from '../src/ledger/feed.ts';
import { Ledger } from '../src/ledger/ledger.ts';
import { addReply, readTicketReceipts, storeReceipt } from '../src/ledger/receipts.ts';
import { catchUpStats } from '../src/ledger/stats.ts';
import { FilledLedger } from '../test/unit/app/filled-ledger.ts';

export const REPOSITORIES = 100;
/** The newest of the tickets. Their number stays the same, as it does in a team whose history grows. */
export const OPEN = 20;

const DAY = 86_400_000;
/** What the copies put their own values in place of. */
const marks = { issue: 900_001, pull: 900_002, title: 'THE TITLE', asked: '2020-01-01T00:00:00.000Z' };
const verbs = ['Fix', 'Update', 'Remove', 'Document', 'Speed up', 'Test', 'Rename'];
const subjects = [
  'install guide',
  'login form',
  'retry logic',
  'build script',
  'cache',
  'changelog',
  'parser',
  'search',
];

const repositoryAt = (index: number) =>
  index === 0
    ? { key: 'github', name: 'acme/docs' }
    : { key: `github:${1000 + index}`, name: `acme/lib-${index}` };

const endings: Record<string, (filled: FilledLedger) => Promise<unknown>> = {
  merged: (filled) =>
    filled.deliver('T-1', marks.pull).then(() => filled.closePull('T-1', marks.pull, 'merged')),
  closed: (filled) =>
    filled.deliver('T-1', marks.pull).then(() => filled.closePull('T-1', marks.pull, 'closed')),
  completed: (filled) => filled.complete('T-1'),
};
const mix = ['merged', 'merged', 'merged', 'merged', 'merged', 'completed', 'closed'];

/** In an order that their references allow. */
const copied = [
  ...['threads', 'triggers', 'evals', 'tickets', 'mandates', 'subscriptions', 'events', 'receipts'],
  ...['ticket_progress', 'model_requests', 'usage', 'audit'],
];

/**
 * `T-1` and up have ended, and the last 20 are open. The newest 100 are alike at every size, and most of them are in
 * acme/docs, so that a page of a filtered list is as full in a small ledger as in a large one.
 */
export async function seededLedger(tickets: number): Promise<FilledLedger> {
  const filled = await FilledLedger.open();
  const file = statePaths(filled.settings.stateDir).ledger;
  for (let index = 1; index < REPOSITORIES; index++)
    await filled.repository(repositoryAt(index).key, repositoryAt(index).name);
  const kept = await keptFile(filled, tickets);
  const { options } = filled.ledger;
  await filled.ledger.close();
  if (existsSync(kept)) copyFileSync(kept, file);
  else {
    console.error(`  Seeding ${tickets} tickets, which are kept for today's other rows in ${kept}`);
    await seed(file, tickets - OPEN);
    copyFileSync(file, `${kept}.${process.pid}`);
    renameSync(`${kept}.${process.pid}`, kept);
  }
  filled.ledger = new Ledger(await createDatabase(file), options);
  await addOpenTickets(filled, tickets);
  await catchUpStats(filled.db);
  return filled;
}

/** Seeding takes minutes, so it is done once for a day, a schema and a version of this file. */
async function keptFile({ db }: FilledLedger, tickets: number): Promise<string> {
  const { rows } = await sql`select sql from sqlite_master`.execute(db);
  const today = Math.floor(Date.now() / DAY);
  const made = JSON.stringify([rows, today, readFileSync(import.meta.filename, 'utf8')]);
  const version = createHash('sha256').update(made).digest('hex').slice(0, 12);
  const folder = path.join(tmpdir(), `steward-bench-${process.getuid()}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const wanted = `${tickets}-${version}.db`;
  for (const name of readdirSync(folder))
    if (name.startsWith(`${tickets}-`) && name !== wanted) rmSync(path.join(folder, name), { force: true });
  return path.join(folder, wanted);
}

async function seed(file: string, ended: number): Promise<void> {
  const database = new Database(file);
  database.exec('pragma journal_mode = off; pragma synchronous = off; pragma cache_size = -300000');
  for (const [ending, play] of Object.entries(endings)) await takeOriginal(database, ending, play);
  planCopies(database, ended);
  for (const table of copied) database.exec(copying(database, table));
  database.close();

  const db = await createDatabase(file);
  await sql`pragma synchronous = off`.execute(db);
  await catchUpStats(db);
  await expireFeed(db, Date.now() - feedKeptFor);
  await db.destroy();
}

/** Plays one ticket in a ledger of its own, and puts its rows in temporary tables. */
async function takeOriginal(database, ending: string, play: (filled: FilledLedger) => Promise<unknown>) {
  const filled = await FilledLedger.open();
  const { trigger } = await filled.ticket(marks.issue, marks.title, { at: marks.asked });
  await filled.ledger.transact(async (tx) => {
    const reply = {
      kind: 'acknowledgement',
      to: { thread: trigger.thread },
      text: 'On it, as T-1.',
    } as const;
    await addReply(tx, `${trigger.id}/accepted`, reply, { ticket: 'T-1' });
    await recordAct(
      tx,
      { who: 'github:owner', way: 'thread' },
      { action: 'ask', ticket: 'T-1', url: trigger.url },
    );
  });
  await play(filled);
  await filled.ledger.transact(async (tx) => {
    for (const receipt of await readTicketReceipts(tx.db, 'T-1'))
      await storeReceipt(tx, { ...receipt, state: 'sent' });
  });
  database.prepare('attach ? as played').run(statePaths(filled.settings.stateDir).ledger);
  for (const table of copied) {
    const rows = `select '${ending}' as ending, row_number() over () as step, * from played.${table}`;
    database.exec(`create temp table if not exists original_${table} as ${rows} limit 0`);
    database.exec(
      `insert into original_${table} ${rows} ${table === 'usage' ? "where account = 'T-1'" : ''}`,
    );
  }
  database.exec('detach played');
  await filled.close();
}

function planCopies(database, ended: number): void {
  database.exec(
    'create temp table copies (n integer primary key, ending, key, prefix, name, title, opened, asked)',
  );
  const add = database.prepare('insert into copies values (?, ?, ?, ?, ?, ?, ?, ?)');
  const now = Date.now();
  for (let n = 1; n <= ended; n++) {
    const age = ended - n;
    const { key, name } = repositoryAt(age < 100 - OPEN && age % 4 > 0 ? 0 : age % REPOSITORIES);
    const opened = Math.round(now - 3_600_000 - (age / ended) * 365 * DAY);
    const title = `${verbs[age % verbs.length]} the ${subjects[age % subjects.length]} (${age})`;
    add.run(
      n,
      mix[age % mix.length],
      key,
      idPrefixOf(key),
      name,
      title,
      opened,
      new Date(opened - 5000).toISOString(),
    );
  }
}

function copying(database, table: string): string {
  const swaps = [
    ["'github:'", 'copies.prefix'],
    [`'"repository":"github"'`, `'"repository":"' || copies.key || '"'`],
    ["'acme/docs'", 'copies.name'],
    ["'T-1'", "'T-' || n"],
    ["'comment:501'", "'comment:' || (1000000 + n)"],
    ["'comment-501'", "'comment-' || (1000000 + n)"],
    [`'${marks.issue}'`, '2 * n'],
    [`'${marks.pull}'`, '2 * n + 1'],
    [`'${marks.title}'`, 'copies.title'],
    [`'${marks.asked}'`, 'asked'],
  ];
  const inText = (name: string) => {
    const written =
      database.prepare(`select group_concat(${name}) from original_${table}`).pluck().get() ?? '';
    const needed = name === 'who' ? [] : swaps.filter(([mark]) => written.includes(mark.slice(1, -1)));
    return needed.reduce((text, [mark, value]) => `replace(${text}, ${mark}, ${value})`, `original.${name}`);
  };
  const special = {
    ...{ seq: 'null', number: 'n', repository: 'copies.key', opened_at: 'opened', slot_since: 'opened' },
    ...{ at: 'opened + step * 20000', changed_at: 'opened + 900000', due_at: 'null', has_directory: '0' },
    ...(table === 'evals' && { id: 'n' }),
  };
  const values = database
    .pragma(`main.table_info(${table})`)
    .map(({ name, type }) => special[name] ?? (type === 'TEXT' ? inText(name) : `original.${name}`));
  return `insert into main.${table} select ${values.join(', ')}
    from copies cross join original_${table} as original on original.ending = copies.ending`;
}

async function addOpenTickets(filled: FilledLedger, tickets: number): Promise<void> {
  for (let index = 0; index < OPEN; index++) {
    const issue = 2 * (tickets + index);
    const { id } = await filled.ticket(issue, `${verbs[index % verbs.length]} the ${subjects[0]}`);
    if (index % 4 === 1) await filled.work(id, { state: 'waiting', question: 'Which of the two?' });
    else if (index % 4 === 2) await filled.work(id, { state: 'blocked' });
    else await filled.deliver(id, issue + 1);
    filled.log(id, ...Array.from({ length: 50 }, (_, line) => ['said', `Step ${line} of the work.`]));
  }
}
