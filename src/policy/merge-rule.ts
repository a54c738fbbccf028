import type { MergeRule } from './policy.ts';

/** A ticket's own pull request, while the ticket is ready with no held message unread. */
export interface MergeCase {
  readonly mandateAllows: boolean;
  readonly open: boolean;
  readonly head: string;
  readonly changedLines: number;
  readonly ci: 'passed' | 'failed' | 'pending' | 'none';
  readonly reviews: readonly {
    readonly allowed: boolean;
    readonly verdict: 'approved' | 'changesRequested';
    readonly commit: string | null;
  }[];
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
  const approvals = merge.reviews.filter((review) => review.allowed && review.commit === merge.head).length;
  if (approvals < rule.approvals) {
    return `It has ${approvals} of ${rule.approvals} approvals of its head commit by allowed people.`;
  }
  return merge.ci === 'passed' ? undefined : `CI has not passed on its head commit (${merge.ci}).`;
}
