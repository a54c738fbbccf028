import type { MergeFacts } from '../forge.ts';
import type { ReviewPayload } from './items.ts';

/** Each reviewer's newest approval or change request, unless it was dismissed. */
export function standingVerdicts(reviews: readonly ReviewPayload[]): ReviewPayload[] {
  const verdicts = reviews
    .filter(({ state }) => ['APPROVED', 'CHANGES_REQUESTED', 'DISMISSED'].includes(state))
    .sort((a, b) => (a.submitted_at ?? 0) - (b.submitted_at ?? 0));
  // Dismissing a change request does not bring back the approval that it replaced.
  const newest = new Map(verdicts.map((review) => [review.user.id, review]));
  return [...newest.values()].filter(({ state }) => state !== 'DISMISSED');
}

export function toVerdict(review: ReviewPayload, ofEarlierBase: boolean): MergeFacts['reviews'][number] {
  return {
    reviewer: review.user,
    verdict: review.state === 'APPROVED' ? 'approved' : 'changesRequested',
    commit: review.commit_id ?? null,
    ofEarlierBase,
  };
}
