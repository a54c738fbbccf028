import { z } from 'zod';
import { samePerson } from '../../domain/person.ts';
import type { ThreadId } from '../../domain/thread.ts';
import type { InlinePlace } from '../../domain/trigger.ts';
import type { Discussion, Post } from '../source.ts';
import {
  authoredComment,
  authoredInline,
  authoredOpening,
  authoredReview,
  type AuthoredText,
  groupReviews,
  isBare,
} from './authored-text.ts';
import type { Connection } from './connection.ts';
import { Edits } from './edits.ts';
import { nothingOn } from './github-error.ts';
import { readMarker } from './outgoing-text.ts';
import {
  commentSchema,
  eventSchema,
  inlineSchema,
  isPull,
  reviewSchema,
  toIso,
  toThread,
  wellFormed,
} from './payloads.ts';
import { type Home, threadAtHome, threadCommit, threadsReferredTo } from './references.ts';
import { commitThread, onThread, readItem } from './threads.ts';

const crossReference = z.object({
  event: z.literal('cross-referenced'),
  source: z.object({ issue: z.object({ html_url: z.string() }) }),
});

/** People refer to the repository as it is configured, and as it is called now. */
export function repositoryHome({ options, client: { repository } }: Connection): Home {
  return { host: new URL(repository.html_url).host, names: [options.repository, repository.full_name] };
}

export async function readDiscussion(connection: Connection, thread: ThreadId): Promise<Discussion> {
  const { client } = connection;
  const commit = threadCommit(thread);
  if (commit) return { thread: commitThread(client.repository, commit), posts: [], related: [] };

  return onThread(client, thread, async (number) => {
    const item = await readItem(client, number);
    // Each text is read before the record of its edits, so that no edit can fall between the two unseen.
    const [events, comments, reviews, timeline = []] = await Promise.all([
      client.list(`issues/${number}/events`),
      client.list(`issues/${number}/comments`),
      isPull(item) ? reviewsOn(connection, number) : [],
      client.list(`issues/${number}/timeline`).catch(nothingOn(403, 404)),
    ]);
    const later = [
      ...wellFormed(commentSchema, comments).map((comment) => authoredComment(number, comment)),
      ...reviews,
    ].sort((a, b) => a.created - b.created);
    const authoredTexts = [authoredOpening(item, wellFormed(eventSchema, events)), ...later];
    const edits = await Edits.of(client, authoredTexts);
    const posts = authoredTexts.map((authored) => toPost(connection, authored, edits));

    const home = repositoryHome(connection);
    const related = new Set([
      ...posts.flatMap(({ text }) => threadsReferredTo(text, home)),
      ...wellFormed(crossReference, timeline).flatMap(
        ({ source }) => threadAtHome(source.issue.html_url, home) ?? [],
      ),
    ]);
    related.delete(thread);
    return { thread: toThread(item), posts, related: [...related] };
  });
}

async function reviewsOn({ client }: Connection, number: number): Promise<AuthoredText[]> {
  const { reviews, replies, orphans } = groupReviews(
    wellFormed(reviewSchema, await client.list(`pulls/${number}/reviews`)),
    wellFormed(inlineSchema, await client.list(`pulls/${number}/comments`)),
  );
  return [
    ...reviews
      .filter(({ review, inlines }) => !isBare(review) || inlines.length > 0)
      .map(({ review, inlines }) => authoredReview(number, review, inlines)),
    ...[...replies, ...orphans].map((inline) => authoredInline(number, inline)),
  ];
}

function toPost({ account }: Connection, authored: AuthoredText, edits: Edits): Post {
  const own = samePerson(authored.author, account);
  const { text, review } = authored.content;
  const inline = (review?.comments ?? []).map(
    (comment) => `On ${describePlace(comment)} (${comment.id}):\n\n${comment.text}`,
  );
  const place = authored.content.inline && `On ${describePlace(authored.content.inline)}:`;
  const all = edits.all(authored).map((edit) => ({ ...edit, at: toIso(edit.at) }));
  return {
    id: authored.id,
    author: authored.author,
    own,
    at: toIso(authored.created),
    text: [place, (own ? readMarker(text)?.text : undefined) ?? text, ...inline].filter(Boolean).join('\n\n'),
    ...(all.length > 0 && { edit: all.at(-1), earlierEdits: all.slice(0, -1) }),
  };
}

function describePlace({ path, line, startLine }: InlinePlace): string {
  return line === null ? path : `${path}:${startLine === undefined ? '' : `${startLine}-`}${line}`;
}
