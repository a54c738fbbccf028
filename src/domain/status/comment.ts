import type { ThreadId } from '../thread.ts';
import type { ShownStatus } from './pace.ts';
import type { StatusFacts } from './words.ts';

/** The record of an acknowledgement's edits. Times are epoch milliseconds. */
export interface StatusComment {
  /** The key of the acknowledgement's receipt. */
  readonly receipt: string;
  readonly ticket: string;
  readonly thread: ThreadId;
  readonly postedAt: number;
  readonly shown: ShownStatus;
  /** No edit begins earlier: one is in doubt and could land after it, or the source has asked for a pause. */
  readonly notBefore: number;
  /** Attempts in a row that have failed. */
  readonly failures: number;
  /** Reads since the last edit that have not found it. */
  readonly misses?: number;
  /** A later acknowledgement in the thread has the status. */
  readonly isSuperseded?: boolean;
  /** It is never edited again. */
  readonly isFinal?: boolean;
  /** Why it is not up to date, for whoever asks. */
  readonly trouble?: string;
  /** What it showed, and a restored ledger has forgotten: how far the ticket had come, and dollars spent. */
  readonly forgotten?: { readonly milestone: number; readonly cost: number };
}

/** Travels unseen with each edit, so that an older ledger can tell that the comment is ahead of it. */
export interface StatusTally {
  readonly edits: number;
  readonly milestone: number;
  /** US dollars. */
  readonly cost: number;
}

const millionths = 1e6;

export function writeTally({ edits, milestone, cost }: StatusTally): string {
  return [edits, milestone, Math.round(cost * millionths)].join('_');
}

export function readTally(written: string | undefined): StatusTally | undefined {
  const [, edits, milestone, cost] = /^(\d{1,9})_(\d)_(\d{1,15})$/.exec(written ?? '') ?? [];
  if (edits === undefined) return undefined;
  return { edits: Number(edits), milestone: Number(milestone), cost: Number(cost) / millionths };
}

/** The record, once the comment has been read. `cost` is what the ledger knows the ticket to have cost. */
export function caughtUpWith(comment: StatusComment, tally: StatusTally, cost: number): StatusComment {
  if (tally.edits <= comment.shown.edits) return comment;
  return {
    ...comment,
    shown: { ...comment.shown, edits: tally.edits, news: undefined },
    forgotten: { milestone: tally.milestone, cost: Math.max(0, tally.cost - cost) },
  };
}

export function withForgottenCost(facts: StatusFacts, comment: StatusComment | undefined): StatusFacts {
  const { usage } = facts;
  const cost = comment?.forgotten?.cost;
  return cost ? { ...facts, usage: { ...usage, cost: (usage.cost ?? 0) + cost } } : facts;
}
