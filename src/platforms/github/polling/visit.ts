import { isDeepStrictEqual } from 'node:util';
import { saysIssuesAreOff } from '../failures.ts';
import { answered } from '../github-error.ts';
import { isPull, type Issue, type PullPayload, pullSchema, threadOf } from '../payloads.ts';
import { threadId } from '../references.ts';
import { readItem } from '../threads.ts';
import * as changes from './changes.ts';
import { defaultBranch, readDefaultBranchCi, readPullCi } from './ci.ts';
import { readOpening } from './openings.ts';
import type { GitHubPoll } from './pass.ts';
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
  pass: GitHubPoll,
  planned: Visit,
  failedBefore: boolean,
): Promise<Issue | PullPayload | undefined> {
  if (planned.number === defaultBranch) {
    await readDefaultBranchCi(pass);
    return undefined;
  }
  const item = planned.issue ?? (await currentItem(pass, planned, failedBefore));
  if (!item) return undefined;

  const { number } = item;
  const thread = threadOf(item);
  const known = await pass.request.knownThread(thread.id);
  const isAsKnown = isDeepStrictEqual(thread, known);
  if (!isAsKnown) pass.threads.set(thread.id, thread);

  const isFollowed = isPull(item) && thread.open && pass.watched.has(number);
  if (isFollowed) await changes.readHead(pass, item, known);
  const isQuiet = planned.isRoutine && isFollowed && isAsKnown && pass.followed.has(number);
  if (!isQuiet || changes.lockHasChanged(pass, item)) {
    const events = await pass.events(number);
    await readOpening(pass, item, events);
    await (isPull(item)
      ? changes.readPullState(pass, item, events)
      : changes.readIssueState(pass, item, events));
    await changes.readLock(pass, item, events);
    if (isFollowed) {
      changes.countReopenings(pass, item, events);
      await changes.readMergeEvents(pass, item, events);
    }
  }
  if (isPull(item)) await readReviews(pass, item, !planned.isRoutine);
  if (isFollowed) {
    await changes.readConflict(pass, item);
    await readPullCi(pass, item, isQuiet);
    await changes.readUnseenChecks(pass, item);
  }
  return item;
}

/** Nothing if the thread is gone. A listed pull request is read again, for its conflicts and its count of comments. */
async function currentItem(
  pass: GitHubPoll,
  { number, pull }: Visit,
  failedBefore: boolean,
): Promise<Issue | PullPayload | undefined> {
  if (await changes.isKnownGone(pass, number)) return undefined;
  try {
    const isPullRequest = pull ?? (await pass.request.knownThread(threadId(number)))?.pull;
    if (isPullRequest) return await pass.client.get(pullSchema, `pulls/${number}`, pass.reading);
    return await readItem(pass.client, number, pass.reading);
  } catch (error) {
    // The issue is back once issues are switched on again.
    if (answered(error, 410) && saysIssuesAreOff(error.message)) throw error;
    // A single 404 may be a read that lags behind the thread's creation.
    if (!answered(error, 301, 410) && !(answered(error, 404) && failedBefore)) throw error;
    if (pass.watched.has(number))
      await changes.noteGone(pass, number, error.status === 301 ? 'transferred' : 'deleted');
    return undefined;
  }
}
