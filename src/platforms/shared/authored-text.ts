import type { Person } from '../../domain/person.ts';
import type { BodyVersion } from '../../domain/thread.ts';
import type { Message, Review as ReviewContent } from '../../domain/trigger.ts';
import { findAddressee } from '../../intake/mentions.ts';
import type { RepositoryIds } from './ids.ts';
import { type Threaded, threaded, toInlineComment, toInlinePlace } from './inline-comments.ts';
import {
  type Comment,
  type InlinePayload,
  isPull,
  type Issue,
  type IssueEvent,
  type PullPayload,
  type ReviewPayload,
} from './items.ts';

/** Something that a person wrote, as it stands now. A poll makes a message of it, and a read a post. */
export interface AuthoredText {
  readonly id: string;
  readonly author: Person;
  readonly created: number;
  /** No edit is later than this. */
  readonly updated: number;
  /** Its stamps suggest an edit, which counts only where the forge cannot be asked. */
  readonly looksEdited: boolean;
  /** Its parts, each with its name in the forge's record of edits. */
  readonly parts: readonly { readonly node: string; readonly text: string }[];
  /** Tells of edits in place of the stamps. */
  readonly bodyVersion?: BodyVersion;
  readonly title?: string;
  readonly retitles?: readonly IssueEvent[];
  readonly content: Pick<
    Message,
    'thread' | 'url' | 'text' | 'scope' | 'anchor' | 'inline' | 'review' | 'attached'
  >;
}

export function addresseeOfText(authored: AuthoredText, handles: readonly string[]): Message['addressee'] {
  const texts = [authored.title ?? '', ...authored.parts.map(({ text }) => text)].filter((text) =>
    text.trim(),
  );
  const addressees = texts.map((text) => findAddressee(text, handles));
  if (addressees.includes('steward')) return 'steward';
  // An inline comment that mentions nobody may be meant for Steward, whoever the rest of the review calls on.
  return addressees.includes('others') && !(authored.content.review && addressees.includes('nobody'))
    ? 'others'
    : 'nobody';
}

export function openingText(title: string, body: string): string {
  return body ? `${title}\n\n${body}` : title;
}

export function authoredOpening(
  ids: RepositoryIds,
  item: Issue | PullPayload,
  events: readonly IssueEvent[],
): AuthoredText {
  return {
    ...plain(item),
    id: ids.opening(item.number),
    bodyVersion: item.bodyVersion,
    title: item.title,
    retitles: events.filter(({ event }) => event === 'renamed'),
    content: {
      thread: ids.thread(item.number),
      url: item.html_url,
      text: openingText(item.title, item.body),
      scope: isPull(item) ? 'pullRequests' : 'issues',
      ...attachedTo(item),
    },
  };
}

export function authoredComment(ids: RepositoryIds, number: number, comment: Comment): AuthoredText {
  return { ...plain(comment), id: ids.comment(comment.id), content: messageContent(ids, number, comment) };
}

export function authoredInline(ids: RepositoryIds, number: number, inline: Threaded): AuthoredText {
  const content = {
    ...messageContent(ids, number, inline),
    anchor: toInlineComment(inline).anchor,
    inline: toInlinePlace(inline),
  };
  return { ...plain(inline), id: ids.of(`inline:${inline.id}`), content };
}

export function authoredReview(
  ids: RepositoryIds,
  number: number,
  review: ReviewPayload,
  inlines: readonly Threaded[],
): AuthoredText {
  const created = review.submitted_at ?? 0;
  const updated = inlines.reduce((latest, { updated_at }) => Math.max(latest, updated_at), created);
  const comments = inlines.map(toInlineComment);
  const lone = review.body === '' && comments.length === 1 ? comments[0] : undefined;
  return {
    id: ids.review(review.id),
    author: review.user,
    created,
    updated,
    looksEdited: updated > created + 1,
    parts: [review, ...inlines].map(({ node_id, body }) => ({ node: node_id, text: body })),
    content: {
      ...messageContent(ids, number, review),
      ...(lone && { anchor: lone.anchor }),
      review: { verdict: verdicts[review.state] ?? 'commented', comments },
    },
  };
}

export interface ReviewGroups {
  readonly reviews: readonly { readonly review: ReviewPayload; readonly inlines: readonly Threaded[] }[];
  /** Inline comments that stand by themselves. The empty review that wraps a reply is left out. */
  readonly replies: readonly Threaded[];
  /** Inline comments whose review is not listed yet. */
  readonly orphans: readonly Threaded[];
}

/** Puts inline comments with their reviews. Pending reviews are drafts, and are left out with their comments. */
export function groupReviews(
  reviews: readonly ReviewPayload[],
  inlines: readonly InlinePayload[],
): ReviewGroups {
  const groups = new Map(reviews.map((review) => [review.id, { review, inlines: new Array<Threaded>() }]));
  const replies: Threaded[] = [];
  const orphans: Threaded[] = [];
  for (const inline of threaded(inlines)) {
    const review = inline.pull_request_review_id;
    (review ? (groups.get(review)?.inlines ?? orphans) : replies).push(inline);
  }
  const submitted = [...groups.values()].filter(
    ({ review }) => review.state !== 'PENDING' && review.submitted_at,
  );
  const isWrapper = (group: ReviewGroups['reviews'][number]): boolean =>
    isBare(group.review) && group.inlines.length === 1 && Boolean(group.inlines[0]?.in_reply_to_id);
  return {
    reviews: submitted.filter((group) => !isWrapper(group)),
    replies: [...replies, ...submitted.filter(isWrapper).flatMap((group) => group.inlines)],
    orphans,
  };
}

/** It says nothing but what its inline comments say. */
export function isBare(review: ReviewPayload): boolean {
  return review.state === 'COMMENTED' && review.body === '';
}

const verdicts: Readonly<Record<string, ReviewContent['verdict']>> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changesRequested',
};

function plain(item: Issue | Comment | InlinePayload): Omit<AuthoredText, 'id' | 'content'> {
  return {
    author: item.user,
    created: item.created_at,
    updated: item.updated_at,
    looksEdited: item.updated_at > item.created_at,
    parts: [{ node: item.node_id, text: item.body }],
  };
}

function messageContent(
  ids: RepositoryIds,
  number: number,
  item: Comment | InlinePayload | ReviewPayload,
): AuthoredText['content'] {
  return {
    thread: ids.thread(number),
    url: item.html_url,
    text: item.body,
    scope: 'comments',
    ...attachedTo(item),
  };
}

function attachedTo({ assets }: Pick<Comment, 'assets'>): Pick<Message, 'attached'> {
  return assets?.length ? { attached: assets } : {};
}
