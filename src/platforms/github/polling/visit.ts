import { isDeepStrictEqual } from 'node:util';
import { answered, saysIssuesAreOff } from '../github-error.ts';
import { isPull, type Issue, type PullPayload, pullSchema, threadOf } from '../payloads.ts';
import { threadId } from '../references.ts';
import { readItem } from '../threads.ts';
import * as changes from './changes.ts';
import { defaultBranch, readDefaultBranchCi, readPullCi } from './ci.ts';
import type { GitHubPoll } from './github-poll.ts';
import { readOpening } from './openings.ts';
import { readReviews } from './reviews.ts';

/** One thread to read. */
export interface Visit {
  readonly number: number;
  /** There is no sign of a change, so the visit keeps to five requests. */
  readonly isRoutine: boolean;
  /** The issue, where a feed has just given it. */
  readonly issue?: Issue;
  /** The pull request, where a feed has just given it. */
  readonly pull?: PullPayload;
}

/** Gives the issue or pull request, if there is one. */
export async function visit(
  context: GitHubPoll,
  planned: Visit,
  failedBefore: boolean,
): Promise<Issue | PullPayload | undefined> {
  if (planned.number === defaultBranch) {
    await readDefaultBranchCi(context);
    return undefined;
  }
  const item = planned.issue ?? (await currentItem(context, planned, failedBefore));
  if (!item) return undefined;

  const { number } = item;
  const thread = threadOf(item);
  const known = await context.request.knownThread(thread.id);
  const isAsKnown = isDeepStrictEqual(thread, known);
  if (!isAsKnown) context.threads.set(thread.id, thread);

  const isFollowed = isPull(item) && thread.open && context.watched.has(number);
  if (isFollowed) await changes.readHead(context, item, known);
  const isQuiet = planned.isRoutine && isFollowed && isAsKnown && context.followed.has(number);
  if (!isQuiet || changes.lockHasChanged(context, item)) {
    const events = await context.events(number);
    await readOpening(context, item, events);
    await (isPull(item)
      ? changes.readPullState(context, item, events)
      : changes.readIssueState(context, item, events));
    await changes.readLock(context, item, events);
    if (isFollowed) {
      changes.countReopenings(context, item, events);
      await changes.readMergeEvents(context, item, events);
    }
  }
  if (isPull(item)) await readReviews(context, item, !planned.isRoutine);
  if (isFollowed) {
    await changes.readConflict(context, item);
    await readPullCi(context, item, isQuiet);
    await changes.readUnseenChecks(context, item);
  }
  return item;
}

/** Nothing if the thread is gone. A listed pull request is read again, for its conflicts and its count of comments. */
async function currentItem(
  context: GitHubPoll,
  { number, pull }: Visit,
  failedBefore: boolean,
): Promise<Issue | PullPayload | undefined> {
  if (await changes.isKnownGone(context, number)) return undefined;
  try {
    const isPullRequest = pull ?? (await context.request.knownThread(threadId(number)))?.pull;
    if (isPullRequest) return await context.client.get(pullSchema, `pulls/${number}`, context.reading);
    return await readItem(context.client, number, context.reading);
  } catch (error) {
    // The issue is back once issues are switched on again.
    if (answered(error, 410) && saysIssuesAreOff(error.message)) throw error;
    // A single 404 may be a read that lags behind the thread's creation.
    if (!answered(error, 301, 410) && !(answered(error, 404) && failedBefore)) throw error;
    if (context.watched.has(number))
      await changes.noteGone(context, number, error.status === 301 ? 'transferred' : 'deleted');
    return undefined;
  }
}
