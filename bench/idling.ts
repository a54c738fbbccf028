import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { sql } from 'kysely';
import { pollSource } from '../src/app/triage/poll-source.ts';
import { idPrefixOf } from '../src/domain/repository.ts';
import { storeThread } from '../src/ledger/triggers.ts';
import { rigOn } from '../test/integration/app/forge-rig.ts';
import type { Rig } from '../test/integration/app/rig.ts';
import { holdClock, passTime, releaseClock } from '../test/support/clock.ts';
import { startTestForge, type TestForge } from '../test/support/forges.ts';
import type { PullHandle, RepositoryHandle, SeenRequest } from '../test/support/github/index.ts';
import { nextId } from '../test/support/github/state/records.ts';
import { openThread } from '../test/support/github/state/threads.ts';
import { FilledLedger } from '../test/unit/app/filled-ledger.ts';

export const DEFAULT_INTERVAL = 10_000;
/** The tickets are dealt out among at most so many repositories. */
const MOST_IN_USE = 100;
const A_DAY = 86_400_000;
const { signal } = new AbortController();

interface Setup {
  readonly forge?: 'github' | 'gitea';
  readonly repositories: number;
  readonly tickets: number;
  /** So many pull requests, evenly spread, get a commit of their own. The others in a repository share one. */
  readonly marked?: number;
}

export interface Review {
  readonly repository: RepositoryHandle;
  readonly issue: number;
  readonly pull: PullHandle;
  /** The file that only this pull request adds, if it is marked. */
  readonly file?: string;
}

export interface Idling {
  readonly rig: Rig;
  readonly reviews: readonly Review[];
  /** Lets an interval pass, and polls as the workflow does. Gives the requests that it took. */
  poll(): Promise<SeenRequest[]>;
}

/**
 * The poll activity's own code with the default settings, while nothing happens. With the stand-in the clock is held,
 * and moved on by the default interval before each poll, so that an hour takes seconds.
 */
export async function whileIdling<T>(setup: Setup, use: (idling: Idling) => Promise<T>): Promise<T> {
  const name = setup.forge ?? 'github';
  if (name === 'github') holdClock();
  passTime(-A_DAY);
  const forge = await startTestForge(name, 1, { idle: setup.repositories - 1 });
  let rig: Rig | undefined;
  try {
    const reviews = await putInReview(forge, setup);
    passTime(A_DAY);
    const started = (rig = await rigOn(forge, { withDefaults: true }));
    await sql`pragma synchronous = off`.execute(started.db);
    await addTickets(started, name, reviews);
    async function poll(): Promise<SeenRequest[]> {
      passTime(DEFAULT_INTERVAL);
      forge.requests.length = 0;
      for (let [readsHints, more] = [false, true]; more;) {
        const polled = await pollSource(started.app, name, { key: randomUUID(), readsHints, signal });
        assert.ok(polled && !polled.failed, 'A poll failed.');
        [readsHints, more] = [polled.hasHints, polled.hasHints || polled.wait === 0];
      }
      return [...forge.requests];
    }
    const result = await use({ rig: started, reviews, poll });
    assert.deepEqual(await started.db.selectFrom('problems').select('message').execute(), []);
    return result;
  } finally {
    releaseClock();
    await rig?.close();
    await forge.close();
  }
}

/** An issue and a pull request with green CI for each ticket. They are put straight into the stand-in, which takes no process each. */
async function putInReview({ repositories: [github] }: TestForge, setup: Setup): Promise<Review[]> {
  const { tickets, marked = 0 } = setup;
  if (tickets === 0) return [];
  const inUse = github.record.world.repositories.slice(0, Math.min(tickets, MOST_IN_USE));
  const reviews: Review[] = [];
  for (const [place, record] of inUse.entries()) {
    const repository: RepositoryHandle = github.in(record.fullName);
    const base = { ref: 'main', sha: repository.head('main') };
    async function greenCommit(file: string): Promise<string> {
      const sha = record.git.commit(
        file,
        { [file]: 'A note.\n' },
        { login: 'steward-bot', message: file, parent: base.sha },
      );
      await repository.ci(sha, 'test', 'success');
      return sha;
    }
    const shared = await greenCommit('note.md');
    const refs: string[] = [];
    for (let count = 0; count < tickets / inUse.length; count++) {
      passTime(1000);
      const index = place * (tickets / inUse.length) + count;
      const file = marked > 0 && index % (tickets / marked) === 0 ? `note-${index}.md` : undefined;
      const head = {
        repository: record,
        ref: `branch-${index}`,
        sha: file ? await greenCommit(file) : shared,
      };
      const issue = openThread(record, repository.account('owner'), 'Add a note', 'Please.').number;
      const thread = openThread(record, repository.account('steward-bot'), 'Add a note');
      thread.pull = { id: nextId(), head, base: { ...base }, draft: false };
      refs.push(
        `update refs/heads/${head.ref} ${head.sha}\nupdate refs/pull/${thread.number}/head ${head.sha}\n`,
      );
      reviews.push({ repository, issue, pull: repository.pulls().at(-1), file });
    }
    record.git.run(['update-ref', '--stdin'], { input: Buffer.from(refs.join('')) });
    record.branches = record.git.branches();
  }
  return reviews;
}

async function addTickets({ app, db }: Rig, forge: string, reviews: readonly Review[]): Promise<void> {
  const keys = new Map(app.repositories.served().map(({ name, key }) => [name, key]));
  const filled = new FilledLedger();
  filled.ledger = app.ledger;
  // Filling stores batches, which would move the position that the start has read up to.
  const position = await db.selectFrom('sources').selectAll().where('name', '=', forge).execute();
  for (const { repository, issue, pull } of reviews) {
    const key = keys.get(repository.repository);
    const { number, url, branch, base } = pull;
    const id = `${idPrefixOf(key)}${number}`;
    const state = { thread: id, number, url, state: 'open', head: pull.head(), branch, base, fork: false };
    const { id: ticket, trigger } = await filled.ticket(issue, 'Add a note', { repository: key });
    await app.ledger.transact((tx) =>
      storeThread(tx, { id, url, title: 'Add a note', author: trigger.sender, open: true, pull: state }),
    );
    await filled.work(
      ticket,
      { state: 'ready', commit: state.head },
      { kind: 'inspected', verdict: { kind: 'clear', check: false } },
      { kind: 'published', landing: { kind: 'pushed', pull: state } },
    );
  }
  await db.deleteFrom('sources').where('name', '=', forge).execute();
  if (position.length > 0) await db.insertInto('sources').values(position).execute();
  await rm(filled.directory, { recursive: true });
}
