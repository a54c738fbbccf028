import type { PullRequest } from '../../../domain/thread.ts';
import { authoredComment } from '../authored-text.ts';
import type { WebhookHint } from '../webhook/hints.ts';
import { rethrowUnlessLocal, unsettledPerPoll } from './agenda.ts';
import { defaultBranch } from './ci.ts';
import type { ForgeCursor, PollAgenda } from './cursor.ts';
import type { ForgePoll } from './forge-poll.ts';
import { consider } from './messages.ts';
import { visit } from './visit.ts';

interface HintReading {
  /** The thread itself, its events, reviews and checks. */
  readonly state?: boolean;
  readonly comments?: boolean;
}

/** Reads only what the hints name. The feeds stay where they are, so a routine poll still finds all the rest. */
export async function readHinted(
  context: ForgePoll,
  cursor: ForgeCursor,
  hints: readonly WebhookHint[],
): Promise<PollAgenda> {
  const { agenda } = cursor;
  const listed = new Set(agenda.rotation);
  const newlyWatched = [...context.watched].filter((number) => !listed.has(number));
  const unsettled = new Set([
    ...(await knownPulls(context, newlyWatched)).map(pullNumber),
    ...agenda.unsettled,
  ]);
  if (!context.request.watchDefaultBranch) unsettled.delete(defaultBranch);

  const concernsPulls = hints.some(({ read }) => read === 'checks' || read === 'base');
  const pulls = concernsPulls ? await knownPulls(context, context.watched) : [];
  for (const [number, reading] of await plan(context, hints, pulls, unsettled)) {
    if (reading.state) unsettled.delete(number);
    await read(context, number, reading, cursor.comments.since);
  }
  // The forge takes a moment to see a conflict, so these wait for the next hint.
  const moved = new Set(hints.flatMap((hint) => (hint.read === 'base' ? hint.branch : [])));
  const exposed = pulls.filter(({ base, state }) => state === 'open' && moved.has(base)).map(pullNumber);
  return {
    ...agenda,
    rotation: [...newlyWatched, ...agenda.rotation.filter((number) => context.watched.has(number))],
    unsettled: [...new Set([...unsettled, ...context.unsettled, ...exposed])],
    locked: [...context.locked],
    followed: [...context.followed],
  };
}

async function plan(
  context: ForgePoll,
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
        if (hint.until && !(await context.isNew(hint.until))) break;
        // A comment may have overtaken the news of its thread's opening or reopening.
        const known = await context.request.knownThread(context.ids.thread(hint.number));
        const isCommentsOnly = hint.read === 'comments' && known?.open && !unsettled.has(hint.number);
        add(hint.number, { comments: true, ...(!isCommentsOnly && { state: true }) });
        break;
      }
      case 'checks':
        for (const { number, head } of pulls) if (head === hint.commit) add(number, { state: true });
        if (hint.onDefaultBranch && context.request.watchDefaultBranch) add(defaultBranch, { state: true });
        break;
      case 'unsettled':
        for (const number of [...unsettled].slice(0, unsettledPerPoll)) add(number, { state: true });
        break;
      case 'state':
        add(hint.number, { state: true });
        break;
      case 'base':
      case 'repositories':
    }
  }
  return readings;
}

/** Hints follow each other too closely to tell a lag from a loss, so a thread that fails is only tried again. */
async function read(
  context: ForgePoll,
  number: number,
  { state, comments }: HintReading,
  since: number,
): Promise<void> {
  try {
    if (state) {
      const item = await visit(context, { number, isRoutine: false }, false);
      if (!item || item.comments === 0) return;
    }
    if (!comments) return;
    // All since the feed's position, so that a lost or late delivery cannot put them out of order.
    for (const comment of await context.reader.comments(context, number, since)) {
      await consider(context, authoredComment(context.ids, number, comment));
    }
  } catch (error) {
    rethrowUnlessLocal(context, error);
    context.unsettled.add(number);
  }
}

async function knownPulls(context: ForgePoll, numbers: Iterable<number>): Promise<PullRequest[]> {
  const pulls: PullRequest[] = [];
  for (const number of numbers) {
    const pull = (await context.request.knownThread(context.ids.thread(number)))?.pull;
    if (pull) pulls.push(pull);
  }
  return pulls;
}

function pullNumber({ number }: PullRequest): number {
  return number;
}

/** Stops repeating the hints that a poll has answered, and keeps on for what is still under way. */
export async function updateRepeats(
  context: ForgePoll,
  hints: readonly WebhookHint[],
  before: PollAgenda,
  after: PollAgenda,
): Promise<void> {
  const { repeater } = context.connection;
  for (const hint of hints) {
    const until = 'until' in hint ? hint.until : undefined;
    const hasArrived = until && (context.candidates.has(until) || !(await context.isNew(until)));
    if (hasArrived || hint.read === 'base') repeater.answered(hint);
  }
  const unsettled = { read: 'unsettled' } as const;
  const waited = new Set(before.unsettled);
  if (after.unsettled.length === 0) repeater.answered(unsettled);
  else if (after.unsettled.every((number) => waited.has(number))) repeater.keepRepeating(unsettled);
  else repeater.repeatSoon(unsettled);
}
