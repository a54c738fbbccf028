import { samePerson } from '../../domain/person.ts';
import type { ReviewLists, ThreadVisitor } from '../shared/connection.ts';
import type { InlinePayload, ReviewPayload } from '../shared/items.ts';
import type { GiteaClient } from './client.ts';
import type { TimelineItem } from './schemas.ts';

type ListedReview = ReviewPayload & { readonly comments_count: number };

/** In Gitea a review, an inline comment and a plain one are all comments, each with its id in its URL. */
export function commentIdAt(url: string): number | undefined {
  return Number(/#issuecomment-(\d+)$/.exec(url)?.[1]) || undefined;
}

/** Each has the words that it was submitted with: an edit changes only what the page shows. */
export async function listReviews(
  client: GiteaClient,
  visitor: ThreadVisitor,
  number: number,
): Promise<ListedReview[]> {
  const path = `pulls/${number}/reviews`;
  return visitor
    .parse(client.schemas.review, await client.listOnce(path, visitor.reading), path, number)
    .filter(({ state }) => state !== 'REQUEST_REVIEW');
}

/** A dismissal moves a review's own stamp, so only the timeline tells when it was submitted. */
export function datedBy(timeline: readonly TimelineItem[], reviews: readonly ListedReview[]): ListedReview[] {
  const submitted = new Map(timeline.map(({ review, created_at }) => [review, created_at]));
  return reviews.map((review) => ({
    ...review,
    submitted_at: submitted.get(review.id) ?? review.submitted_at,
  }));
}

export async function listInlines(
  client: GiteaClient,
  visitor: ThreadVisitor,
  number: number,
  review: number,
): Promise<InlinePayload[]> {
  const path = `pulls/${number}/reviews/${review}/comments`;
  return visitor.parse(client.schemas.inline, await client.listOnce(path, visitor.reading), path, number);
}

export async function readReviews(
  client: GiteaClient,
  visitor: ThreadVisitor,
  number: number,
  timeline: readonly TimelineItem[] = [],
): Promise<ReviewLists> {
  const reviews = datedBy(timeline, await listReviews(client, visitor, number)).filter(
    ({ state }) => state !== 'PENDING',
  );
  const inlines: InlinePayload[] = [];
  for (const review of reviews.filter(({ comments_count }) => comments_count > 0)) {
    const submission = commentIdAt(review.html_url) ?? 0;
    for (const inline of await listInlines(client, visitor, number, review.id)) {
      // Gitea files anyone's later reply under the review that it answers. It is no word of the reviewer's.
      const belongs = inline.id < submission && samePerson(inline.user, review.user);
      inlines.push({ ...inline, pull_request_review_id: belongs ? review.id : null });
    }
  }
  return { reviews, inlines: inThreads(inlines) };
}

/** The comments on one line are one inline thread. */
function inThreads(inlines: readonly InlinePayload[]): InlinePayload[] {
  const roots = new Map<string, number>();
  return inlines
    .toSorted((a, b) => a.id - b.id)
    .map((inline) => {
      const place = `${inline.side} ${inline.line} ${inline.path}`;
      const root = roots.get(place);
      roots.set(place, root ?? inline.id);
      return { ...inline, in_reply_to_id: root };
    });
}
