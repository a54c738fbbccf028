// What a source shows of Steward's own posts outranks what the ledger has recorded of them.

import { isReply, type Receipt } from '../../domain/receipt.ts';
import * as words from '../../domain/reply-templates.ts';
import { repositoryOf } from '../../domain/repository.ts';

import { undecidedTriggers, voidEvals } from '../../ledger/evals.ts';

import { addRemoval, findReceiptSentAs, storeReceipt } from '../../ledger/receipts.ts';
import { servedSince } from '../../ledger/repositories.ts';
import { type StewardIdentity, readIdentity, readStamp } from '../../ledger/stamps.ts';
import { readTicket, subscriberIds } from '../../ledger/tickets.ts';
import { type Tx, wakeWorkflow } from '../../ledger/transaction.ts';
import { treatTrigger } from '../../ledger/triggers.ts';
import {
  acknowledgedOn,
  addUnrecorded,
  answeredAt,
  answerTo,
  type UnrecordedPost,
} from '../../ledger/unrecorded.ts';
import type { OwnPost } from '../../platforms/source.ts';
import { type AppContext, type RepositoryContext, sourceFor } from '../context.ts';
import { redacted } from '../redact.ts';
import { carriedBy } from '../triage/subscribers.ts';
import { meetRival } from './second-steward.ts';

/** Stamps are whole seconds, and the source's clock is not this machine's. */
const clockSlack = 1000;

/** `isStarting` is the first read of a start, before this process has posted anything. */
export async function noteOwnPosts(
  tx: Tx,
  app: AppContext,
  posts: readonly OwnPost[],
  isStarting = false,
): Promise<void> {
  if (posts.length === 0) return;
  const self = await readIdentity(tx.db, app.startedAt);
  let hasNews = false;
  for (const post of posts) {
    const receipt = await findReceiptSentAs(tx.db, post.key);
    const isForeign = isAnothers(post, self, { isStarting, hasReceipt: receipt !== undefined });
    if (receipt && !isForeign) await confirm(tx, app, receipt, post);
    else hasNews = (await noteUnrecorded(tx, post, self, isForeign)) || hasNews;
  }
  if (hasNews) await voidAnswered(tx);
}

/** A copy of the state directory has this ledger's name and makes the same keys, but is another process. */
function isAnothers(
  post: OwnPost,
  self: StewardIdentity,
  { isStarting, hasReceipt }: { isStarting: boolean; hasReceipt: boolean },
): boolean {
  const stamp = readStamp(post.stamp);
  const isRecent = !isStarting && Date.parse(post.at) > self.startedAt + clockSlack;
  if (!stamp) return isRecent && !hasReceipt;
  if (stamp.installation !== self.installation) return true;
  if (stamp.since > self.since || stamp.startedAt > self.startedAt) return true;
  // The source's clock may be ahead, so what this ledger sent just before a restart can look recent.
  const isOwnEarlier = hasReceipt && stamp.since === self.since;
  return isRecent && stamp.startedAt !== self.startedAt && !isOwnEarlier;
}

async function confirm(tx: Tx, app: AppContext, receipt: Receipt, { url, thread }: OwnPost): Promise<void> {
  const { key, content } = receipt;
  if (receipt.state !== 'sent') {
    await storeReceipt(tx, { ...receipt, state: 'sent', url, reason: null, misses: null });
    return wakeWorkflow(tx, 'outbox', thread);
  }
  const isCopy = receipt.url !== url && sourceFor(app, thread).removeCopies !== undefined;
  if (isCopy && isReply(content)) await addRemoval(tx, key, content.to, url);
}

async function noteUnrecorded(
  tx: Tx,
  post: OwnPost,
  self: StewardIdentity,
  isForeign: boolean,
): Promise<boolean> {
  const { url, thread, key, text } = post;
  const stamp = readStamp(post.stamp);
  const at = Date.parse(post.at);
  const { kind, ticket = null, answers } = stamp ?? (await guessStamp(tx, post));
  const repository = repositoryOf(thread);
  // A Steward that this one has replaced, in all or in this repository, is no rival and will keep no promise.
  const since = Math.max(self.since, repository ? await servedSince(tx, repository) : 0);
  const isPredecessor = isForeign && at + clockSlack <= since;
  const row: UnrecordedPost = {
    ...{ url, thread, key, ticket, kind, at, seen_at: tx.now },
    repository: repository ?? null,
    answers: isPredecessor && kind === 'acknowledgement' ? '' : answers,
    // A plan is read back whole.
    text: kind === 'approval' ? text : text.slice(0, 2000),
    is_foreign: isForeign ? 1 : 0,
    is_applied: isForeign ? 1 : 0,
  };
  if (!(await addUnrecorded(tx.db, row))) return false;
  // One chat bot may serve the Stewards of several repositories.
  if (isForeign && !isPredecessor && repository) await meetRival(tx, repository, row, self, stamp);
  return true;
}

/** For a post that carries only its words. A model's could be a summary or a word in passing, and count as the first. */
async function guessStamp(
  { db }: Tx,
  { thread, text }: OwnPost,
): Promise<Pick<UnrecordedPost, 'kind' | 'answers'> & { ticket?: string }> {
  const known = words.recognise(text);
  if (known) return { ...known, answers: known.ticket ? null : '' };
  const open = (await Promise.all((await subscriberIds(db, thread)).map((id) => readTicket(db, id)))).filter(
    ({ outcome }) => !outcome,
  );
  const ticket = (await acknowledgedOn(db, thread)) ?? carriedBy(thread, open).at(-1)?.id;
  return { kind: ticket ? 'result' : 'answer', ticket, answers: null };
}

async function voidAnswered(tx: Tx): Promise<void> {
  for (const trigger of await undecidedTriggers(tx.db)) {
    const answer = await answerTo(tx.db, trigger);
    if (!answer) continue;
    await voidEvals(tx, [trigger.id], answeredAt(answer));
    await treatTrigger(tx, trigger.id, { disposition: 'filtered', reason: answeredAt(answer) });
  }
}

/** Polls can be minutes apart, so before its first delivery a ticket looks whether another Steward has its request. */
export async function lookAtOrigin(repo: RepositoryContext, id: string): Promise<void> {
  const { ledger, forge, redact } = repo;
  const { origin, pulls } = await readTicket(ledger.db, id);
  if (repositoryOf(origin.thread) !== repo.key || pulls.some(({ delivered }) => delivered)) return;
  // A thread that cannot be read must not hold a delivery up.
  const posts = (await forge.ownPosts?.(origin.thread).catch(() => undefined)) ?? [];
  const recent = posts.filter(({ at }) => Date.parse(at) + clockSlack > repo.startedAt);
  await ledger.transact((tx) => noteOwnPosts(tx, repo, redacted(recent, redact)));
}
