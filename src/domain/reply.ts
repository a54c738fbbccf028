import type { Address } from './thread.ts';

export type ReplyKind =
  'acknowledgement' | 'answer' | 'review' | 'question' | 'result' | 'blocked' | 'failed' | 'stopped';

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
}

export interface ReviewComment {
  readonly path: string;
  readonly line: number;
  readonly text: string;
}
