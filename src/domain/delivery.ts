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
  /** The commit that the worker handed in, once the host has put another in its place. */
  readonly original?: string;
  /** The forge has made `commit`, under its own signature. */
  readonly signed?: boolean;
  /** It has gone back to the check before, because the settings named another by then. */
  readonly rechecked?: boolean;
}

export type DeliveryRejection =
  | { readonly kind: 'breach'; readonly breaches: readonly string[] }
  | { readonly kind: 'unfit'; readonly faults: readonly string[] }
  | { readonly kind: 'diverged' }
  /** It contains commits that a person has removed from the remote. */
  | { readonly kind: 'rewritten' }
  /** The remote takes it only with the base merged in, and that merge has conflicts. */
  | { readonly kind: 'behind' }
  /** The mirror lacks the commit, as after a restore from a backup. */
  | { readonly kind: 'lost' }
  | { readonly kind: 'rejected'; readonly what: 'push' | 'pullRequest'; readonly words: string };

export type InspectionPassed =
  /** `pull` is the branch's pull request, where the ticket did not know of it. */
  | { readonly kind: 'nothingNew'; readonly pull?: PullRequest }
  | { readonly kind: 'clear'; readonly check: boolean };

export type PublishResult =
  /** The forge's `pull.head` can lag behind `commit`, which events of ledger format 1 lack. */
  | { readonly kind: 'pushed'; readonly pull: PullRequest; readonly commit?: string }
  /** The pull request was merged or closed without the commit. */
  | { readonly kind: 'closed'; readonly pull: PullRequest }
  /** The check that the settings now name has not passed on it. */
  | { readonly kind: 'unchecked' }
  /** Nothing is pushed yet, and the delivery goes on with this commit. */
  | { readonly kind: 'baseMerged' | 'signed'; readonly commit: string }
  | { readonly kind: 'patch'; readonly patch: string }
  /** The ticket was stopped on the way. This is what had landed by then. */
  | { readonly kind: 'calledOff'; readonly pushed: boolean; readonly pull?: PullRequest };

/** Each as a timeline shows it. */
export const deliverySteps = {
  nothingNew: 'Nothing new to push',
  clear: 'The change is within its limits',
  breach: 'The change breaches its limits',
  unfit: 'The change is not fit to push',
  diverged: 'The remote branch has moved',
  rewritten: 'The remote branch was rewritten',
  behind: 'The base must be merged, and conflicts',
  closed: 'The pull request ended without the commit',
  unchecked: 'The check has changed, and must run again',
  baseMerged: 'Merged the base, whose workflows have changed',
  signed: 'The forge signed the commits',
  lost: 'The commit is no longer in the mirror',
  patch: 'Delivered as a patch',
  rejected: 'The remote refused the delivery',
  calledOff: 'Delivery called off',
};
