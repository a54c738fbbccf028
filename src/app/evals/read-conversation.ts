import { LRUCache } from 'lru-cache';
import { samePerson } from '../../domain/person.ts';
import { isReply } from '../../domain/receipt.ts';
import type { ThreadId } from '../../domain/thread.ts';
import type { Trigger } from '../../domain/trigger.ts';
import { findReceiptSentAs } from '../../ledger/receipts.ts';
import { findThread } from '../../ledger/triggers.ts';
import type { Discussion, Post, PostEdit } from '../../platforms/source.ts';
import type { Conversation } from '../../prompts/facts.ts';
import { conversationPage, pageCount } from '../../prompts/index.ts';
import type { ToolAnswer } from '../../runner/control-api.ts';
import { lookUpStanding } from '../access/standings.ts';
import { type RepositoryContext, sourceFor, type ThreadContext } from '../context.ts';
import { redactingNotes } from '../memory/note-text.ts';
import { redacted } from '../redact.ts';
import { type PinnedHead, pullStateForReader } from './read-pull.ts';

/** A thread as a model may read it for a request: no one who is not allowed has changed a word since. */
export async function conversationAt(
  repo: ThreadContext,
  thread: ThreadId,
  request: Trigger,
): Promise<Conversation & Pick<Discussion, 'related'>> {
  const known = await findThread(repo.ledger.db, thread);
  const source = sourceFor(repo, thread);
  const today = await source.read(thread, known);
  const discussion = redacted(
    (await repo.rewind?.(today)) ?? today,
    redactingNotes(repo.redact, source.handles),
  );
  const remarks = await Promise.all(
    discussion.posts.map(async (post) => {
      const { id, author, own, at, attached } = post;
      const text = await trustedText(repo, post, request);
      return { id, author, own, at, text, ...(attached && text === post.text && { attached }) };
    }),
  );
  // The title is the opening's first line, and is trusted as far as that is.
  const opening = remarks[0]?.text;
  const isCurrent = opening === discussion.posts[0]?.text;
  const title = isCurrent ? discussion.thread.title : (opening?.split('\n')[0] ?? '(withheld)');
  const { labels, related } = discussion;
  return { thread: { ...discussion.thread, title }, remarks, labels, related };
}

async function trustedText(repo: ThreadContext, post: Post, request: Trigger): Promise<string | undefined> {
  // Steward's edits of its status would hide another's, or pass for one where the forge names no editor.
  const sent = post.statusKey && (await findReceiptSentAs(repo.ledger.db, post.statusKey));
  if (sent && isReply(sent.content)) return sent.content.text;
  const edits = [...(post.earlierEdits ?? []), ...(post.edit ? [post.edit] : [])];
  const verdicts = await Promise.all(edits.map((edit) => isHarmless(repo, post, edit, request)));
  if (verdicts.every(Boolean)) return post.text;

  // Of any other post, the recorded form may be older than the one that the requester saw.
  return post.id === request.id && request.kind === 'message' ? request.text : undefined;
}

async function isHarmless(
  repo: ThreadContext,
  post: Post,
  { at, by }: PostEdit,
  request: Trigger,
): Promise<boolean> {
  // Stamps are whole seconds, so an edit in the request's own second counts as later.
  if (Date.parse(at) < Date.parse(request.at)) return true;
  if (!by) return false;
  if (post.own && samePerson(by, post.author)) return true;
  const { policy } = await repo.policy(repo.ledger.db);
  return (await lookUpStanding(repo, by, policy)) === 'allowed';
}

/** A thread of the repository, or one that is the reader's own. No chat is read from elsewhere. */
export function threadNamed(
  repo: RepositoryContext,
  reference: string,
  own: readonly ThreadId[],
): ThreadId | undefined {
  const named = [...repo.sources.values()].map((source) => source.threadAt(reference));
  return (
    own.find((thread) => thread === reference || named.includes(thread)) ?? repo.forge.threadAt(reference)
  );
}

export const unknownThread: ToolAnswer = {
  refused: true,
  text: 'That is no thread of this repository. Give its URL, or #number.',
};

interface KeptConversation {
  readonly repo: RepositoryContext;
  readonly conversation: Conversation;
  readonly pages: number;
}

const beingRead = new LRUCache<string, KeptConversation>({ max: 8, ttl: 5 * 60_000, ttlAutopurge: true });

/** Reading a long thread anew for each page would take the square of its length. Its first and last pages are always fresh. */
async function conversationForPage(
  repo: RepositoryContext,
  thread: ThreadId,
  request: Trigger,
  page: number,
): Promise<Conversation> {
  const key = JSON.stringify([thread, request.id, (await repo.policy(repo.ledger.db)).version]);
  const kept = beingRead.get(key);
  if (kept?.repo === repo && page > 1 && page < kept.pages) return kept.conversation;
  beingRead.delete(key);
  const conversation = await conversationAt(repo, thread, request);
  const pages = pageCount(conversation);
  if (pages > 2) beingRead.set(key, { repo, conversation, pages });
  return conversation;
}

/** The `read` tool, for the router and the worker alike. */
export async function readTool(
  repo: RepositoryContext,
  { thread: reference, page = 1 }: { thread: string; page?: number },
  reader: { request: Trigger; own: readonly ThreadId[]; pinned?: PinnedHead },
): Promise<ToolAnswer> {
  const thread = threadNamed(repo, reference, reader.own);
  if (!thread) return unknownThread;
  const conversation = await conversationForPage(repo, thread, reader.request, page);
  const { pull } = conversation.thread;
  const state = pull && (await pullStateForReader(repo, pull, reader.pinned));
  return { refused: false, text: conversationPage(conversation, page, state) };
}
