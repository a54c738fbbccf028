// A plan's notice holds the whole plan, so a restored ledger reads it back and does not ask again.
import { planIn } from '../../domain/approval-words.ts';
import type { CaughtUp } from '../../domain/events.ts';
import { announcedCommit } from '../../domain/reply-templates.ts';
import type { PullRequest, ThreadId } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import type { Db } from '../../ledger/database.ts';
import { addSentReply, readReceipt, storeReceipt } from '../../ledger/receipts.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { readForgottenPosts, forgottenTicketsOn, type UnrecordedPost } from '../../ledger/unrecorded.ts';

const planOfPost = ({ kind, text }: UnrecordedPost): CaughtUp['plan'] =>
  kind === 'approval' ? planIn(text) : undefined;

/** `posts` are oldest first. */
export function plansAmong(
  ticket: Ticket,
  posts: readonly UnrecordedPost[],
  pull: PullRequest | undefined,
): Pick<CaughtUp, 'plan' | 'hasPushedSincePlan'> {
  const newest = posts.findLastIndex(planOfPost);
  const notice = posts[newest];
  // A worker's own words can look like the news of a push, so the pull request must bear it out.
  const hasMoved = pull && !ticket.pulls.some(({ delivered }) => delivered?.commit === pull.head);
  const lastPush = posts.findLastIndex(({ text }) => announcedCommit(text));
  // A pull request's own row tells when it was found, not when it was opened.
  const isAnnounced = lastPush < 0 ? posts.some(({ kind }) => kind === 'pull') : lastPush > newest;
  return { plan: notice && planOfPost(notice), hasPushedSincePlan: hasMoved && isAnnounced };
}

/** An approval is held against the receipt of the notice that it answers. */
export async function recordPlanNotices(
  tx: Tx,
  { id, plansPosted = 0 }: Ticket,
  posts: readonly UnrecordedPost[],
): Promise<void> {
  for (const post of posts) {
    if ((planOfPost(post)?.number ?? 0) <= plansPosted) continue;
    const { url, thread, text, at } = post;
    const key = `${id}/forgotten/${url}`;
    if (await addSentReply(tx, key, id, { kind: 'approval', to: { thread }, text }, url))
      await storeReceipt(tx, { ...(await readReceipt(tx.db, key)), sentAt: at });
  }
}

/** Whether a ticket of this thread, which the ledger no longer has, had posted a plan and opened no pull request. */
export async function hasForgottenPlan(db: Db, thread: ThreadId): Promise<boolean> {
  const [ticket] = await forgottenTicketsOn(db, thread);
  const posts = ticket ? await readForgottenPosts(db, ticket) : [];
  return posts.some(planOfPost) && !posts.some(({ kind }) => kind === 'pull');
}
