import { randomUUID } from 'node:crypto';
import { pollOnce } from '../src/app/triage/poll-source.ts';
import { connectGitHub } from '../src/platforms/github/index.ts';
import { type GitHub, type SeenRequest, startGitHub } from '../test/support/github/index.ts';
import { FilledLedger } from '../test/unit/app/filled-ledger.ts';
import { duration, type Figure, median, type Size, timed } from './figure.ts';

const FEW = 10;
const IDLE_POLLS = 100;
const DEFAULT_INTERVAL = 10_000;

interface Idling {
  /** The most requests that a poll made. */
  readonly most: number;
  readonly charged: number;
  readonly milliseconds: number;
  /** The polls that it took to read every thread. */
  readonly rotation: number;
}

export async function measure({ quick }: Size): Promise<Figure> {
  const count = quick ? 30 : 1000;
  const [few, many] = [await idleWith(FEW), await idleWith(count)];
  const minutes = Math.round((many.rotation * DEFAULT_INTERVAL) / 60_000);
  return {
    title: `API requests per idle poll with ${count} open tickets`,
    measured: `at most ${many.most}, ${many.charged} charged in ${IDLE_POLLS} polls`,
    baseline: `at most ${few.most} with ${FEW}`,
    target: 'equal, at most 8, none charged',
    met: many.most === few.most && many.most <= 8 && many.charged === 0,
    notes: [
      `A poll took ${duration(many.milliseconds)} against ${duration(few.milliseconds)}.`,
      `The rotation over all threads took ${many.rotation} polls: ${minutes} minutes at the default interval.`,
    ],
  };
}

/** Runs the poll activity's own code back to back, so that a whole rotation takes no hours. */
async function idleWith(tickets: number): Promise<Idling> {
  const github = await startGitHub();
  const filled = await FilledLedger.open();
  try {
    await putInReview(github, filled, tickets);
    const { github: settings } = filled.settings;
    // CI that has only just turned green is watched closely for a while, which is not idling.
    const options = { ...settings, apiUrl: github.url, token: 'token-steward-bot', ciSettle: 0 };
    const source = await connectGitHub(options);
    const control = { ledger: filled.ledger, redact: (text: string) => text };
    const { signal } = new AbortController();
    async function poll(): Promise<SeenRequest[]> {
      await pollOnce(control, source, { key: randomUUID(), readsHints: false, signal });
      return github.requests.splice(0);
    }

    await poll();
    const unread = new Set([...github.issues(), ...github.pulls()].map(({ number }) => number));
    let rotation = 0;
    for (; unread.size > 0; rotation++) {
      if (rotation > 20 * tickets) throw new Error(`${unread.size} threads were never read.`);
      for (const { path } of await poll()) unread.delete(Number(/(?:issues|pulls)\/(\d+)$/.exec(path)?.[1]));
    }
    // A thread's first visit may leave something to look at again.
    for (let left = 4 * FEW; left > 0; left--) await poll();

    const polls: SeenRequest[][] = [];
    const spans: number[] = [];
    while (polls.length < IDLE_POLLS) spans.push(await timed(async () => polls.push(await poll())));
    return {
      most: Math.max(...polls.map(({ length }) => length)),
      charged: polls.flat().filter(({ charged }) => charged).length,
      milliseconds: median(spans),
      rotation,
    };
  } finally {
    await filled.close();
    await github.close();
  }
}

/** Each ticket watches an issue and a pull request with green CI, all last touched a day ago. */
async function putInReview(github: GitHub, filled: FilledLedger, tickets: number): Promise<void> {
  for (let left = tickets; left > 0; left--) {
    const issue = await github.as('owner').openIssue('Add a note');
    const files = { [`docs/note-${left}.md`]: 'A note.\n' };
    const pull = await github.as('steward-bot').openPull({ branch: `note-${left}`, files });
    await github.ci(pull.head(), 'test', 'success');
    for (const thread of [issue, pull]) github.backdate(thread, 86_400 + left);
    await filled.deliver((await filled.ticket(issue.number)).id, pull.number);
  }
  await filled.db.deleteFrom('sources').execute();
}
