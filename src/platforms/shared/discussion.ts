import { samePerson } from '../../domain/person.ts';
import type { Thread, ThreadId } from '../../domain/thread.ts';
import type { InlinePlace } from '../../domain/trigger.ts';
import type { Discussion, OwnPost, Post } from '../source.ts';
import {
  authoredComment,
  authoredInline,
  authoredOpening,
  authoredReview,
  type AuthoredText,
  groupReviews,
  isBare,
} from './authored-text.ts';
import type { ForgeConnection, ThreadVisitor } from './connection.ts';
import type { Edits } from './edits.ts';
import { wellFormed } from './forge-error.ts';
import { isPull, type PullPayload, toIso, toThread } from './items.ts';
import { readMarker, readStatusMarker, toOwnPost } from './marker.ts';
import type { Home } from './references.ts';
import { commitThread, onThread } from './threads.ts';

/** People refer to the repository as it is configured, and as it is called now. */
export function repositoryHome({ entry, client: { repository } }: ForgeConnection): Home {
  return { host: new URL(repository.html_url).host, names: [...entry.namedAs, repository.full_name] };
}

export async function readDiscussion(
  connection: ForgeConnection,
  thread: ThreadId,
  known?: Thread,
): Promise<Discussion> {
  const { client, reader, references } = connection;
  const { ids } = client;
  const visitor: ThreadVisitor = { reading: {}, parse: wellFormed, knownThread: async () => known };
  const commit = ids.commitOf(thread);
  if (commit) return { thread: commitThread(client, commit), posts: [], related: [] };

  return onThread(client, thread, async (number) => {
    const item = await reader.item(visitor, number);
    // Each text is read before the record of its edits, so that no edit can fall between the two unseen.
    const [events, comments, reviews, referrers] = await Promise.all([
      reader.events(visitor, item),
      reader.comments(visitor, number),
      isPull(item) ? reviewsOn(connection, visitor, item) : [],
      reader.referrers(item),
    ]);
    const later = [...comments.map((comment) => authoredComment(ids, number, comment)), ...reviews].sort(
      (a, b) => a.created - b.created,
    );
    const authoredTexts = [authoredOpening(ids, item, events), ...later];
    const edits = await reader.edits(authoredTexts);
    const posts = authoredTexts.map((authored) => toPost(connection, authored, edits));

    const home = repositoryHome(connection);
    const related = new Set([
      ...posts.flatMap(({ text }) => references.threadsReferredTo(text, home)),
      ...referrers.flatMap((url) => references.threadAtHome(url, home) ?? []),
    ]);
    related.delete(thread);
    return { thread: toThread(ids, item), posts, labels: item.labels, related: [...related] };
  });
}

export function ownPosts({ client, reader, account }: ForgeConnection, thread: ThreadId): Promise<OwnPost[]> {
  return onThread(client, thread, async (number) =>
    (await reader.comments({ reading: {}, parse: wellFormed }, number))
      .filter(({ user }) => samePerson(user, account))
      .flatMap((comment) => toOwnPost(authoredComment(client.ids, number, comment)) ?? []),
  );
}

async function reviewsOn(
  { client: { ids }, reader }: ForgeConnection,
  visitor: ThreadVisitor,
  pull: PullPayload,
): Promise<AuthoredText[]> {
  const { number } = pull;
  const lists = await reader.reviews(visitor, pull);
  const { reviews, replies, orphans } = groupReviews(lists.reviews, lists.inlines);
  return [
    ...reviews
      .filter(({ review, inlines }) => !isBare(review) || inlines.length > 0)
      .map(({ review, inlines }) => authoredReview(ids, number, review, inlines)),
    ...[...replies, ...orphans].map((inline) => authoredInline(ids, number, inline)),
  ];
}

function toPost({ account }: ForgeConnection, authored: AuthoredText, edits: Edits): Post {
  const own = samePerson(authored.author, account);
  const { text, review, attached } = authored.content;
  const marked = own ? readMarker(text) : undefined;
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
    text: [place, marked?.text ?? text, ...inline].filter(Boolean).join('\n\n'),
    ...(attached && { attached }),
    ...(marked && readStatusMarker(text, marked.key) && { statusKey: marked.key }),
    ...(all.length > 0 && { edit: all.at(-1), earlierEdits: all.slice(0, -1) }),
  };
}

function describePlace({ path, line, startLine }: InlinePlace): string {
  return line === null ? path : `${path}:${startLine === undefined ? '' : `${startLine}-`}${line}`;
}
