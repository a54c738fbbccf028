// The way of a `ready` report to the forge, and each way in which a step of it can come out.
import type { PullRequest } from './thread.ts';

/** The work that a `ready` report offers for delivery. */
export interface Offer {
  readonly commit: string;
  readonly summary: string;
  readonly title?: string;
  readonly resolves: boolean;
}

export interface Delivery extends Offer {
  readonly next: 'inspect' | 'check' | 'publish';
  readonly passedCheck: string | null;
}

export type Objection =
  | { readonly kind: 'breach'; readonly breaches: readonly string[] }
  | { readonly kind: 'diverged' }
  /** The mirror lacks the commit, as after a restore from a backup. */
  | { readonly kind: 'lost' }
  | { readonly kind: 'rejected'; readonly what: 'push' | 'pullRequest'; readonly words: string };

export type Clearance = { readonly kind: 'nothingNew' } | { readonly kind: 'clear'; readonly check: boolean };

export type Landing =
  | { readonly kind: 'pushed'; readonly pull: PullRequest }
  | { readonly kind: 'patch'; readonly patch: string }
  /** The ticket was stopped on the way. This is what had landed by then. */
  | { readonly kind: 'calledOff'; readonly pushed: boolean; readonly pull?: PullRequest };

/** Each as a timeline shows it. */
export const deliverySteps = {
  nothingNew: 'Nothing new to push',
  clear: 'The change is within its limits',
  breach: 'The change breaches its limits',
  diverged: 'The remote branch has moved',
  lost: 'The commit is no longer in the mirror',
  patch: 'Delivered as a patch',
  rejected: 'The remote refused the delivery',
  calledOff: 'Delivery called off',
};
