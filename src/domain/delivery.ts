// The way of a `ready` report to the forge, and each way in which a step of it can come out.
import type { PullRequest } from './thread.ts';

/** The work that a `ready` report offers for delivery. */
export interface Offer {
  readonly commit: string;
  readonly summary: string;
  /** These three are for the pull request. On one that is open, an absent one changes nothing. */
  readonly title?: string;
  readonly body?: string;
  readonly resolves?: boolean;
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
  /** It rewrites the branch, whose tip must still be this commit. */
  readonly replaces?: string;
  /** Nothing is to be pushed. Only the pull request's title or description changes. */
  readonly isTextOnly?: boolean;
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
  | { readonly kind: 'faultyFile'; readonly fault: string }
  /** The policy has ceased to allow the base that the request named. */
  | { readonly kind: 'forbiddenBase'; readonly base: string }
  | { readonly kind: 'rejected'; readonly what: 'push' | 'pullRequest'; readonly words: string };

export type InspectionPassed =
  | { readonly kind: 'nothingNew' }
  | { readonly kind: 'clear'; readonly check: boolean; readonly replaces?: string };

export type PublishResult =
  /** The forge's `pull.head` can lag behind `commit`, which events of ledger format 1 lack. */
  | {
      readonly kind: 'pushed';
      /** The default branch's commit whose `.steward.yaml` the delivery was held to. */
      readonly fileCommit?: string;

      readonly pull: PullRequest;
      readonly commit?: string;
      readonly remarks?: readonly string[];
    }
  /** `remarks` tell people what could not be done to the pull request. */
  | { readonly kind: 'described'; readonly remarks: readonly string[] }
  /** It is fit to push but for its size. */
  | { readonly kind: 'oversized'; readonly excesses: readonly string[] }
  /** The pull request was merged or closed without the commit. */
  | { readonly kind: 'closed'; readonly pull: PullRequest }
  /** The check that the settings now name has not passed on it. */
  | { readonly kind: 'unchecked' }
  /** Nothing is pushed yet, and the delivery goes on with this commit. */
  | { readonly kind: 'baseMerged' | 'signed'; readonly commit: string }
  | { readonly kind: 'patch'; readonly patch: string; readonly fileCommit?: string }
  /** The ticket was stopped on the way. This is what had landed by then. */
  | { readonly kind: 'calledOff'; readonly pushed: boolean; readonly pull?: PullRequest };

/** Each as a timeline shows it. */
export const deliverySteps = {
  nothingNew: 'Nothing new to push',
  clear: 'The change passed inspection',
  oversized: 'The change is too large to push without an approval',
  forbiddenBase: 'The policy no longer allows the base',
  described: "Saw to the pull request's title and description",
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
  faultyFile: '.steward.yaml has a fault',
  patch: 'Delivered as a patch',
  rejected: 'The remote refused the delivery',
  calledOff: 'Delivery called off',
};
