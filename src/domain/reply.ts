import type { Address } from './thread.ts';

export type ReplyKind =
  'acknowledgement' | 'answer' | 'review' | 'question' | 'result' | 'blocked' | 'failed' | 'stopped';

export interface Reply {
  readonly kind: ReplyKind;
  readonly to: Address;
  readonly text: string;
  readonly comments?: readonly ReviewComment[];
}

export interface ReviewComment {
  readonly path: string;
  readonly line: number;
  readonly text: string;
}
