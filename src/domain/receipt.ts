import { type ForgeAction, isForgeAction } from './forge-action.ts';
import type { Address } from './thread.ts';
import type { Message } from './trigger.ts';

export type ReplyKind =
  | 'acknowledgement'
  | 'answer'
  | 'review'
  | 'question'
  | 'approval'
  | 'result'
  | 'blocked'
  | 'failed'
  | 'stopped';

export interface Reply {
  readonly kind: ReplyKind;
  readonly to: Address;
  readonly text: string;
  readonly comments?: readonly ReviewComment[];
  /** The commit that a review is of. */
  readonly commit?: string;
  /** The triggers that are dealt with once this is posted. */
  readonly answers?: readonly string[];
  /** It is an answer that ends a stretch of work, and not one from the middle of a turn. */
  readonly isSummary?: boolean;
  /** The receipt of an earlier reply, whose text this one takes the place of. */
  readonly replaces?: string;
  /** Names news that a thread is told once, however many tickets and Evals have it to tell. */
  readonly once?: string;
  /** With `once`: its review thread is resolved once it is posted. */
  readonly resolvesThread?: boolean;
}

export interface ReviewComment {
  readonly path: string;
  /** The last line of a range. */
  readonly line: number;
  readonly startLine?: number;
  readonly text: string;
  /** What is to stand in place of those lines. Empty removes them. */
  readonly suggestion?: string;
}

/** A receipt that has failed this often is a problem, and no longer holds up the ones behind it. */
export const failuresBeforePassing = 3;
const missesBeforeResending = 2;

/** The record of one reply, or of the eyes on a message. */
export interface Receipt {
  /** Derived from its cause, so that the same cause never makes a second one. */
  readonly key: string;
  readonly ticket: string | null;
  readonly content: Reply | Errand | ForgeAction;
  /** Answers to commands go out while Steward is paused. */
  readonly duringPause: boolean;
  readonly state: 'pending' | 'sent' | 'dropped';
  readonly url: string | null;
  /** When the answer came that it was posted. */
  readonly sentAt?: number;
  /** Why it was dropped, or how its last attempt failed. */
  readonly reason: string | null;
  readonly dueAt: number;
  readonly failures: number;
  /** Complete reads that missed it since an attempt that may have been stored. Null when there is no such doubt. */
  readonly misses: number | null;
  /** Its ticket was stopped while it was in doubt: it is still looked for, but never sent again. */
  readonly withdrawn: boolean;
}

/** A write that says nothing, and is safe to repeat. `removal` is of the copies of a reply that was doubled. */
export type Errand =
  | { readonly kind: 'reaction'; readonly message: Message }
  | { readonly kind: 'removal'; readonly to: Address; readonly of: string };

export function isReply(content: Receipt['content']): content is Reply {
  return content.kind !== 'reaction' && content.kind !== 'removal' && !isForgeAction(content);
}

export interface Pacing {
  readonly settleTime: number;
  readonly retryDelay: number;
  readonly maxRetryDelay: number;
}

export type SendEvent =
  /** Recorded before the request, which is aborted at the deadline. A crash leaves the receipt in doubt. */
  | { readonly kind: 'claimed'; readonly deadline: number }
  | { readonly kind: 'sent'; readonly url: string | null }
  | { readonly kind: 'missed' }
  | { readonly kind: 'unclear' | 'refused' | 'lookFailed' | 'gone'; readonly reason: string }
  | { readonly kind: 'rateLimited'; readonly wait: number; readonly looking: boolean };

export function withdraw(receipt: Receipt): Receipt {
  if (receipt.misses !== null) return { ...receipt, withdrawn: true };
  return { ...receipt, withdrawn: true, state: 'dropped', reason: 'The ticket was stopped.' };
}

export function afterSendEvent(receipt: Receipt, event: SendEvent, now: number, pacing: Pacing): Receipt {
  if (receipt.state !== 'pending') return receipt;
  const next = { ...receipt, ...changeBySend(receipt, event, now, pacing) };
  return next.state === 'pending' && next.withdrawn ? withdraw(next) : next;
}

export function changeBySend(
  receipt: Pick<Receipt, 'failures' | 'misses'>,
  event: SendEvent,
  now: number,
  pacing: Pacing,
): Partial<Receipt> {
  const backOff = Math.min(pacing.maxRetryDelay, pacing.retryDelay * 2 ** receipt.failures);
  const failures = receipt.failures + 1;
  switch (event.kind) {
    case 'claimed':
      return { misses: 0, dueAt: event.deadline + pacing.settleTime };
    case 'sent':
      return { state: 'sent', url: event.url, sentAt: now, reason: null, misses: null };
    case 'gone':
      return { state: 'dropped', reason: event.reason };
    case 'unclear':
      return { failures, reason: event.reason, dueAt: now + Math.max(pacing.settleTime, backOff) };
    case 'refused':
      return { failures, reason: event.reason, dueAt: now + backOff, misses: null };
    case 'lookFailed':
      return { failures, reason: event.reason, dueAt: now + backOff };
    case 'rateLimited':
      return { dueAt: now + event.wait, misses: event.looking ? receipt.misses : null };
    case 'missed': {
      const misses = (receipt.misses ?? 0) + 1;
      return misses < missesBeforeResending
        ? { misses, dueAt: now + pacing.settleTime / 2 }
        : { misses: null, dueAt: now };
    }
  }
}

/** Of one thread's pending receipts, oldest first, the one that is due soonest and not behind another of its ticket's. */
export function nextToSend(pending: readonly Receipt[], paused: boolean): Receipt | undefined {
  const waitingTickets = new Set<string>();
  let next: Receipt | undefined;
  for (const receipt of pending) {
    if (paused && !receipt.duringPause) continue;
    if (receipt.ticket !== null && waitingTickets.has(receipt.ticket)) continue;
    // A rerun may wait long for its run to end, and no reply depends on an action.
    if (
      receipt.ticket !== null &&
      receipt.failures < failuresBeforePassing &&
      !isForgeAction(receipt.content)
    )
      waitingTickets.add(receipt.ticket);
    if (!next || receipt.dueAt < next.dueAt) next = receipt;
  }
  return next;
}
