import type { Person } from './person.ts';
import type { Picture } from './picture.ts';
import type { PullRequest } from './thread.ts';

export type Strength = 'explicit' | 'inferred';

/** All that the gate knows of a trigger, beside its sender's standing. No text is part of it. */
export type Candidate =
  { readonly kind: 'message'; readonly scope: string; readonly addressed: boolean } | { readonly kind: 'ci' };

/** What an accept grants. It never changes: asking for more makes a successor. */
export interface Mandate {
  readonly trigger: string;
  readonly requester: Person;
  /** The request, and the thread before it, as they stood when the person asked. */
  readonly request: string;
  readonly discussion: string;
  /** Those in both. */
  readonly pictures?: readonly Picture[];
  readonly scope: string;
  /** Globs that every change must match. Empty means that the router did not narrow it. */
  readonly paths: readonly string[];
  readonly merge: boolean;
  /** The request or the policy wants an approved plan before anything is pushed. */
  readonly planFirst?: boolean;
  /** The branch that the request named for its pull request to go into. Without one it is the usual branch. */
  readonly base?: string;
  /** With `base`: the pull requests that the request may want carried over to it. */
  readonly earlierPulls?: readonly PullRequest[];
  /** What the gate saw, so that a later policy can be asked about the same request. */
  readonly candidate: Candidate;
  readonly strength: Strength;
  readonly rules: readonly { readonly id: string; readonly instruction: string }[];
  readonly policyVersion: string;
}
