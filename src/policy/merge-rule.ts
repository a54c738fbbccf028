// Whether Steward may merge. `mergeIsDue` in domain/plan.ts says when this is asked.
import type { MergeRule } from './policy.ts';

/** What a forge shows of a pull request, as the rule reads it. */
export interface MergeState {
  readonly changedLines: number;
  /** `outdated` checks passed, but not all of them began after the last change of base. */
  readonly ci: 'passed' | 'outdated' | 'failed' | 'pending' | 'none';
  /** `removed` from a merge queue by someone else, with no approval or check since. */
  readonly queue?: 'waiting' | 'removed';
}

export interface ReviewVerdict {
  readonly verdict: 'approved' | 'changesRequested';
  readonly commit: string | null;
  /** The base was changed or rewritten after it. A base that was only renamed is the same. */
  readonly ofEarlierBase: boolean;
}

/** A ticket's own pull request, while the ticket is ready with no held message unread. */
export interface MergeCase extends MergeState {
  readonly mandateAllows: boolean;
  readonly open: boolean;
  readonly head: string;
  readonly reviews: readonly (ReviewVerdict & { readonly allowed: boolean })[];
}

/** The first condition that is missing, or nothing if Steward may merge exactly this head. */
export function mergeRefusal(merge: MergeCase, rule: MergeRule): string | undefined {
  if (!rule.auto) return 'Merging is left to people.';
  if (!merge.mandateAllows) return 'The mandate does not allow a merge.';
  if (!merge.open) return 'The pull request is not open.';
  if (merge.changedLines >= rule.maxLines) {
    return `It changes ${merge.changedLines} lines, and Steward merges only fewer than ${rule.maxLines}.`;
  }
  if (merge.reviews.some((review) => review.verdict === 'changesRequested'))
    return 'A change request stands.';
  const ofHead = merge.reviews.filter((review) => review.allowed && review.commit === merge.head);
  const approvals = ofHead.filter((review) => !review.ofEarlierBase).length;
  if (approvals < rule.approvals) {
    const why = approvals < ofHead.length ? ' Those from before its base changed do not count.' : '';
    return `It has ${approvals} of ${rule.approvals} approvals of its head commit by allowed people.${why}`;
  }
  if (merge.ci === 'outdated')
    return 'CI has not passed since its base changed. Push to it, or close and reopen it, to start CI afresh.';
  if (merge.ci !== 'passed') return `CI has not passed on its head commit (${merge.ci}).`;
  if (merge.queue === 'removed')
    return 'It was removed from the merge queue. A new approval or CI run has Steward add it again.';
  return undefined;
}
