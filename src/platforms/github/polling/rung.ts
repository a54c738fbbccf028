import type { PullRequest } from '../../../domain/thread.ts';
import { commentSchema, isoOf } from '../payloads.ts';
import { threadId } from '../references.ts';
import type { WebhookHint } from '../webhook/hints.ts';
import { commentOf } from '../writings.ts';
import { rethrowUnlessLocal, unsettledPerPoll } from './agenda.ts';
import { defaultBranch } from './ci.ts';
import type { PollAgenda, GitHubCursor } from './cursor.ts';
import { consider } from './messages.ts';
import type { GitHubPoll } from './pass.ts';
import { visit } from './visit.ts';

interface HintReading {
  /** The thread itself, its events, reviews and checks. */
  readonly state?: boolean;
  readonly comments?: boolean;
}

/** Reads only what the hints name. The feeds stay where they are, so a routine poll still finds all the rest. */
export async function answerRings(
  pass: GitHubPoll,
  cursor: GitHubCursor,
  hints: readonly WebhookHint[],
): Promise<PollAgenda> {
  const { agenda } = cursor;
  const listed = new Set(agenda.rotation);
  const newlyWatched = [...pass.watched].filter((number) => !listed.has(number));
  const unsettled = new Set([...(await knownPulls(pass, newlyWatched)).map(numberOf), ...agenda.unsettled]);
  if (!pass.request.watchDefaultBranch) unsettled.delete(defaultBranch);

  const concernsPulls = hints.some(({ read }) => read === 'checks' || read === 'base');
  const pulls = concernsPulls ? await knownPulls(pass, pass.watched) : [];
  for (const [number, reading] of await plan(pass, hints, pulls, unsettled)) {
    if (reading.state) unsettled.delete(number);
    await read(pass, number, reading, cursor.comments.since);
  }
  // GitHub takes a moment to see a conflict, so these wait for the next ring.
  const moved = new Set(hints.flatMap((hint) => (hint.read === 'base' ? hint.branch : [])));
  const exposed = pulls.filter(({ base, state }) => state === 'open' && moved.has(base)).map(numberOf);
  return {
    ...agenda,
    rotation: [...newlyWatched, ...agenda.rotation.filter((number) => pass.watched.has(number))],
    unsettled: [...new Set([...unsettled, ...pass.unsettled, ...exposed])],
    locked: [...pass.locked],
    followed: [...pass.followed],
  };
}

async function plan(
  pass: GitHubPoll,
  hints: readonly WebhookHint[],
  pulls: readonly PullRequest[],
  unsettled: ReadonlySet<number>,
): Promise<Map<number, HintReading>> {
  const readings = new Map<number, HintReading>();
  const add = (number: number, reading: HintReading): unknown =>
    readings.set(number, { ...readings.get(number), ...reading });

  for (const hint of hints) {
    switch (hint.read) {
      case 'thread':
      case 'comments': {
        if (hint.until && !(await pass.isNew(hint.until))) break;
        // A comment may have overtaken the news of its thread's opening or reopening.
        const known = await pass.request.knownThread(threadId(hint.number));
        const isCommentsOnly = hint.read === 'comments' && known?.open && !unsettled.has(hint.number);
        add(hint.number, { comments: true, ...(!isCommentsOnly && { state: true }) });
        break;
      }
      case 'checks':
        for (const { number, head } of pulls) if (head === hint.commit) add(number, { state: true });
        if (hint.onDefaultBranch && pass.request.watchDefaultBranch) add(defaultBranch, { state: true });
        break;
      case 'unsettled':
        for (const number of [...unsettled].slice(0, unsettledPerPoll)) add(number, { state: true });
        break;
      case 'base':
    }
  }
  return readings;
}

/** Rings follow each other too closely to tell a lag from a loss, so a thread that fails is only tried again. */
async function read(
  pass: GitHubPoll,
  number: number,
  { state, comments }: HintReading,
  since: number,
): Promise<void> {
  try {
    if (state) {
      const item = await visit(pass, { number, isRoutine: false }, false);
      if (!item || item.comments === 0) return;
    }
    if (!comments) return;
    // All since the feed's position, so that a lost or late delivery cannot put them out of order.
    const path = `issues/${number}/comments`;
    const items = await pass.client.list(path, { ...pass.reading, query: { since: isoOf(since) } });
    for (const comment of pass.parse(commentSchema, items, 'issues/comments', number)) {
      await consider(pass, commentOf(number, comment));
    }
  } catch (error) {
    rethrowUnlessLocal(pass, error);
    pass.unsettled.add(number);
  }
}

async function knownPulls(pass: GitHubPoll, numbers: Iterable<number>): Promise<PullRequest[]> {
  const pulls: PullRequest[] = [];
  for (const number of numbers) {
    const pull = (await pass.request.knownThread(threadId(number)))?.pull;
    if (pull) pulls.push(pull);
  }
  return pulls;
}

function numberOf({ number }: PullRequest): number {
  return number;
}

/** Ends the ringing for what a poll has found, and keeps it up for what is still under way. */
export async function ringAgain(
  pass: GitHubPoll,
  hints: readonly WebhookHint[],
  before: PollAgenda,
  after: PollAgenda,
): Promise<void> {
  const { ringer } = pass.connection;
  for (const hint of hints) {
    const until = 'until' in hint ? hint.until : undefined;
    const hasArrived = until && (pass.candidates.has(until) || !(await pass.isNew(until)));
    if (hasArrived || hint.read === 'base') ringer.answered(hint);
  }
  const unsettled = { read: 'unsettled' } as const;
  const waited = new Set(before.unsettled);
  if (after.unsettled.length === 0) ringer.answered(unsettled);
  else if (after.unsettled.every((number) => waited.has(number))) ringer.keepRinging(unsettled);
  else ringer.ringSoon(unsettled);
}
