// What a source shows of Steward's own posts outranks what the ledger has recorded of them.
import { ticketOfBranch } from '../domain/opening.ts';
import { isReply, type Receipt } from '../domain/receipt.ts';
import { sourceOf, type Thread } from '../domain/thread.ts';
import * as words from '../domain/words.ts';
import type { OwnPost } from '../intake/source.ts';
import { undecidedTriggers, voidEvals } from '../ledger/evals.ts';
import { installationOf } from '../ledger/facts.ts';
import { addRemoval, findReceiptSentAs, storeReceipt } from '../ledger/receipts.ts';
import { identityOf, readStamp } from '../ledger/stamps.ts';
import { findTicket, readTicket } from '../ledger/tickets.ts';
import { ring, type Tx } from '../ledger/transaction.ts';
import { treatTrigger } from '../ledger/triggers.ts';
import { addUnrecorded, answerTo, type UnrecordedPost } from '../ledger/unrecorded.ts';
import type { Control } from './control.ts';
import { redacted } from './redacted.ts';
import { meetRival } from './rivals.ts';

/** Stamps are whole seconds, and the source's clock is not this machine's. */
const clockSlack = 1000;

/** `isStarting` is the first read of a start, before this process has posted anything. */
export async function noteOwnPosts(
  tx: Tx,
  control: Control,
  posts: readonly OwnPost[],
  isStarting = false,
): Promise<void> {
  let hasNews = false;
  for (const post of posts) {
    const receipt = await findReceiptSentAs(tx.db, post.key);
    if (receipt) await confirm(tx, control, receipt, post);
    else hasNews = (await noteUnrecorded(tx, control, post, isStarting)) || hasNews;
  }
  if (hasNews) await voidAnswered(tx);
}

async function confirm(
  tx: Tx,
  { sources }: Control,
  receipt: Receipt,
  { url, thread }: OwnPost,
): Promise<void> {
  const { key, content } = receipt;
  if (receipt.state !== 'sent') {
    await storeReceipt(tx, { ...receipt, state: 'sent', url, reason: null, misses: null });
    return ring(tx, 'outbox', thread);
  }
  const isCopy = receipt.url !== url && sources.get(sourceOf(thread))?.removeCopies !== undefined;
  if (isCopy && isReply(content)) await addRemoval(tx, key, content.to, url);
}

async function noteUnrecorded(
  tx: Tx,
  control: Control,
  post: OwnPost,
  isStarting: boolean,
): Promise<boolean> {
  const { url, thread, key, text } = post;
  const self = await identityOf(tx.db, control.startedAt);
  const stamp = readStamp(post.stamp);
  const at = Date.parse(post.at);
  const isOtherLedgers = stamp !== undefined && stamp.installation !== self.installation;
  // A Steward that this one replaced is no rival.
  if (isOtherLedgers && at + clockSlack <= self.since) return false;
  // With this ledger's name on it, and made while this process ran, it comes from a copy of the state directory.
  const isForeign = isOtherLedgers || (!isStarting && at > self.startedAt + clockSlack);
  const { kind, ticket = null } = stamp ?? words.recognise(text);
  const row: UnrecordedPost = {
    ...{ url, thread, key, ticket, kind, at, seen_at: tx.now },
    answers: stamp?.answers ?? null,
    text: text.slice(0, 2000),
    is_foreign: isForeign ? 1 : 0,
    is_applied: isForeign ? 1 : 0,
  };
  if (!(await addUnrecorded(tx.db, row))) return false;
  // One chat bot may serve the Stewards of several repositories.
  if (isForeign && sourceOf(thread) === control.forge.name) await meetRival(tx, row, self, stamp);
  return true;
}

async function voidAnswered(tx: Tx): Promise<void> {
  for (const trigger of await undecidedTriggers(tx.db)) {
    const answer = await answerTo(tx.db, trigger);
    if (!answer) continue;
    await voidEvals(tx, [trigger.id], answeredAt(answer));
    await treatTrigger(tx, trigger.id, { disposition: 'filtered', reason: answeredAt(answer) });
  }
}

export const answeredAt = ({ url, is_foreign }: UnrecordedPost): string =>
  is_foreign
    ? `Another Steward has answered it: ${url}`
    : `It was answered in a time that the ledger has forgotten: ${url}`;

/** A branch names its ticket, so a pull request shows a forgotten one even if that never posted on the forge. */
export async function noteForgottenPulls({ db, now }: Tx, threads: readonly Thread[]): Promise<void> {
  const installation = await installationOf(db);
  for (const { id: thread, url, pull } of threads) {
    const ticket = pull && ticketOfBranch(pull, installation);
    if (!ticket || (await findTicket(db, ticket))) continue;
    const flags = { is_foreign: 0, is_applied: 1 } as const;
    await addUnrecorded(db, {
      url,
      thread,
      ticket,
      kind: 'pull',
      key: '',
      answers: '',
      text: '',
      at: now,
      seen_at: now,
      ...flags,
    });
  }
}

/** Polls can be minutes apart, so before its first delivery a ticket looks whether another Steward has its request. */
export async function lookAtOrigin(control: Control, id: string): Promise<void> {
  const { ledger, forge, redact } = control;
  const { origin, pulls } = await readTicket(ledger.db, id);
  if (sourceOf(origin.thread) !== forge.name || pulls.some(({ delivered }) => delivered)) return;
  // A thread that cannot be read must not hold a delivery up.
  const posts = (await forge.ownPosts?.(origin.thread).catch(() => undefined)) ?? [];
  const recent = posts.filter(({ at }) => Date.parse(at) + clockSlack > control.startedAt);
  await ledger.transact((tx) => noteOwnPosts(tx, control, redacted(recent, redact)));
}
