import type { Person } from '../../domain/person.ts';
import type { Thread, ThreadId } from '../../domain/thread.ts';
import { isoTime } from '../../domain/time.ts';
import type { Message } from '../../domain/trigger.ts';
import type { Discussion, Post } from '../source.ts';
import type { ChatAdapter, ChatHistory } from './adapter.ts';
import { ChatError } from './chat-error.ts';
import { withoutStatus } from './text.ts';

/** A thread is a message and all the replies to it. */
export interface ChatPlace {
  readonly chat: string;
  readonly root: string;
}

export type ChatContent = Pick<Message, 'text' | 'addressee' | 'attached'>;

/** Times are in milliseconds, by the service's clock. */
export interface ChatMessage extends ChatPlace, ChatContent {
  readonly id: string;
  /** The service's id for the replies that are folded under the root, once there is one. */
  readonly topic: string | undefined;
  /** Only of a root, where the service tells. */
  readonly lastReplyAt?: number;
  readonly at: number;
  readonly editedAt: number | undefined;
  readonly sender: Person;
  readonly own: boolean;
  readonly recalled: boolean;
  /** What one of Steward's messages carries beside its text. */
  readonly mark?: ReplyMark;
  /** It is a press of a button, under the message with this id and this key. */
  readonly pressed?: { readonly on: string; readonly key: string };
}

export interface ReplyMark {
  /** The reply's key or, where the service carries only so much, the start of that. */
  readonly key: string;
  readonly stamp?: string;
  /** Its place from 0, if the reply goes on in a later message. */
  readonly part?: number;
}

export const chatThreadId = (source: string, { chat, root }: ChatPlace): ThreadId =>
  `${source}:${chat}:${root}`;

/** The root is empty where the id names a whole chat, into which a notice is posted. */
export function chatPlace(thread: ThreadId): ChatPlace {
  const [, chat = '', root = ''] = thread.split(':');
  return { chat, root };
}

/** People choose their own names, so only the id is fit to stand where a login does. */
export const chatPerson = (source: string, id: string, kind: Person['kind']): Person => ({
  source,
  id,
  login: id,
  kind,
});

export const oldestFirst = (a: ChatMessage, b: ChatMessage): number => a.at - b.at;

/** `root` is absent when it cannot be read any more. */
export function toThread(adapter: ChatAdapter, place: ChatPlace, root: ChatMessage | undefined): Thread {
  const open = root !== undefined && !root.recalled;
  return {
    id: chatThreadId(adapter.name, place),
    url: adapter.urlOf(place),
    title: open ? chatThreadTitle(root.text) : 'A recalled message',
    author: root?.sender ?? { source: adapter.name, id: '', login: 'unknown', kind: 'deleted' },
    open,
  };
}

/** The cut splits no Latin word, since half of a secret could no longer be recognised. */
export function chatThreadTitle(text: string): string {
  const [line = ''] = text.split('\n', 1);
  const start = [...line.slice(0, 200)].slice(0, 100).join('');
  return /[!-~]/.test(line.charAt(start.length)) ? `${start.replace(/[!-~]+$/, '')}…` : start;
}

/** `messages` may hold repeats, and come in any order. */
export function toDiscussion(
  adapter: ChatAdapter,
  root: ChatMessage,
  messages: readonly ChatMessage[],
): Discussion {
  const distinct = [...new Map([root, ...messages].map((one) => [one.id, one])).values()];
  const posts = distinct.filter((one) => !one.recalled).sort(oldestFirst);
  return {
    thread: toThread(adapter, root, root),
    posts: posts.map((one) => toPost(adapter, one)),
    related: [],
  };
}

/** Only its author can edit a message. */
function toPost(adapter: ChatAdapter, message: ChatMessage): Post {
  const { chat, id, sender, own, at, text, editedAt, attached } = message;
  return {
    id: adapter.triggerIdOf(chat, id),
    author: sender,
    own,
    at: isoTime(at),
    text: own ? withoutStatus(text) : text,
    ...(attached && { attached }),
    ...(editedAt !== undefined && { edit: { at: isoTime(editedAt), by: sender } }),
  };
}

export const threadGone = ({ chatWord }: ChatAdapter, { chat, root }: ChatPlace): ChatError =>
  new ChatError(`The message ${root} is no longer in the ${chatWord} ${chat}.`, { kind: 'gone' });

/** A thread goes with its first message, so a recall of that withdraws the replies too. */
export async function isRecalled(history: ChatHistory, { id, thread }: Message): Promise<boolean> {
  const place = chatPlace(thread);
  for (const one of new Set([chatMessageId(id), place.root])) {
    const message = await history.message(place, one);
    if (message === 'recalled' || (message !== 'malformed' && message.recalled)) return true;
  }
  return false;
}

export const chatMessageId = (trigger: string): string => trigger.slice(trigger.lastIndexOf(':') + 1);
