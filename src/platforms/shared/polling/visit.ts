import { isDeepStrictEqual } from 'node:util';
import { authoredInline, authoredReview, groupReviews, isBare } from '../authored-text.ts';
import { answered } from '../forge-error.ts';
import { type Threaded, toInlineComment } from '../inline-comments.ts';
import {
  type InlinePayload,
  isPull,
  type Issue,
  type PullPayload,
  type ReviewPayload,
  toThread,
} from '../items.ts';
import * as changes from './changes.ts';
import { defaultBranch, readDefaultBranchCi, readPullCi } from './ci.ts';
import type { ForgePoll } from './forge-poll.ts';
import { consider } from './messages.ts';
import { readOpening } from './openings.ts';

/** One thread to read. */
export interface Visit {
  readonly number: number;
  /** There is no sign of a change, so the visit keeps to five requests. */
  readonly isRoutine: boolean;
  /** Its stamp, where a feed has just given it. */
  readonly changedAt?: number;
  /** The issue, where a feed has just given it. */
  readonly issue?: Issue;
  /** A feed has just shown that it is a pull request. */
  readonly isPull?: boolean;
}

/** Gives the issue or pull request, if there is one. */
export async function visit(
  context: ForgePoll,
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
  const thread = toThread(context.ids, item);
  const known = await context.request.knownThread(thread.id);
  const isAsKnown = isDeepStrictEqual(thread, known);
  if (!isAsKnown) context.threads.set(thread.id, thread);

  const isFollowed = isPull(item) && thread.open && context.watched.has(number);
  if (isFollowed) await changes.readHead(context, item, known);
  const isQuiet = planned.isRoutine && isFollowed && isAsKnown && context.followed.has(number);
  if (!isQuiet || changes.lockHasChanged(context, item)) {
    const events = await context.reader.events(context, item);
    await readOpening(context, { item, events });
    await (isPull(item)
      ? changes.readPullState(context, { item, events })
      : changes.readIssueState(context, { item, events }));
    await changes.readLock(context, { item, events });
    if (isFollowed) {
      changes.countReopenings(context, { item, events });
      await changes.readMergeEvents(context, { item, events });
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
  context: ForgePoll,
  { number, isPull }: Visit,
  failedBefore: boolean,
): Promise<Issue | PullPayload | undefined> {
  if (await changes.isKnownGone(context, number)) return undefined;
  try {
    const known = await context.request.knownThread(context.ids.thread(number));
    return await context.reader.item(context, number, isPull ?? known?.pull !== undefined);
  } catch (error) {
    // The issue is back once issues are switched on again.
    if (context.reader.areIssuesOff?.(error)) throw error;
    // A single 404 may be a read that lags behind the thread's creation.
    if (!answered(error, 301, 410) && !(answered(error, 404) && failedBefore)) throw error;
    if (context.watched.has(number))
      await changes.noteGone(context, number, error.status === 301 ? 'transferred' : 'deleted');
    return undefined;
  }
}

/** Notes each review with its inline comments as one message, and each inline reply as another. */
async function readReviews(context: ForgePoll, pull: PullPayload, hasChanged: boolean): Promise<void> {
  const { number } = pull;
  const { reviews: listed, inlines } = await context.reader.reviews(context, pull);
  const { reviews, replies, orphans } = groupReviews(listed, inlines);
  const someAreMissing = inlines.length < (pull.review_comments ?? 0);

  for (const review of listed)
    if (review.state === 'DISMISSED') await changes.noteDismissal(context, pull, review);

  const alone = [...replies];
  for (const orphan of orphans) {
    if (context.mayLag(orphan.updated_at)) context.unsettled.add(number);
    else alone.push(orphan);
  }
  for (const { review, inlines: all } of reviews) {
    const stored = (await context.request.recordedMessage(context.ids.review(review.id)))?.review;
    if (!stored && isArriving(context, review, all, someAreMissing)) {
      context.unsettled.add(number);
      continue;
    }
    // A comment that turns up apart from its review, against all waiting, is a message of its own and not lost.
    const included = stored && new Set(stored.comments.map(({ id }) => id));
    const together: Threaded[] = [];
    for (const inline of all) {
      const isApart = included
        ? !included.has(toInlineComment(inline).id)
        : await context.request.isRecorded(authoredInline(context.ids, number, inline).id);
      (isApart ? alone : together).push(inline);
    }
    if (isBare(review) && together.length === 0) continue;
    // A review has no stamp for an edit of its body, so it may be as late as its pull request's last change.
    const authored = authoredReview(context.ids, number, review, together);
    await consider(
      context,
      hasChanged ? { ...authored, updated: Math.max(authored.updated, pull.updated_at) } : authored,
    );
  }
  for (const inline of alone) await consider(context, authoredInline(context.ids, number, inline));
}

/** Reviews and inline comments are separate lists, and either can be ahead of the other. */
function isArriving(
  context: ForgePoll,
  review: ReviewPayload,
  inlines: readonly InlinePayload[],
  someAreMissing: boolean,
): boolean {
  const submitted = review.submitted_at ?? 0;
  if (!context.mayLag(submitted)) return false;
  const rest = Math.floor(context.reader.reviewLag / 1000);
  return (
    someAreMissing ||
    (isBare(review) && inlines.length === 0) ||
    Math.max(0, context.client.now - submitted) < rest
  );
}
