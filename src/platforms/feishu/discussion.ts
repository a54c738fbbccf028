import type { ThreadId } from '../../domain/thread.ts';
import { isoTime } from '../../domain/time.ts';
import type { Message } from '../../domain/trigger.ts';
import type { Discussion, Post } from '../source.ts';
import type { Api } from './api.ts';
import { FeishuError } from './feishu-error.ts';
import { chatMessagesSearched, gather, History } from './history.ts';
import { type ChatMessage, oldestFirst, threadOf } from './messages.ts';
import { withoutKey } from './outgoing-text.ts';
import { messageIdOf, type ChatPlace, placeOf, triggerIdOf } from './references.ts';

export async function readRoot(history: History, { chat, root }: ChatPlace): Promise<ChatMessage> {
  const message = await history.message(root);
  if (message === 'malformed') throw new FeishuError(`Feishu sent ${root} malformed.`, { kind: 'unclear' });
  if (message !== 'recalled' && message.chat === chat) return message;
  throw new FeishuError(`The message ${root} is no longer in the Feishu chat ${chat}.`, { kind: 'gone' });
}

export async function readDiscussion(api: Api, thread: ThreadId): Promise<Discussion> {
  const place = placeOf(thread);
  const history = new History(api);
  const root = await readRoot(history, place);
  const inChat = await gather(history.chat(place.chat, root.at), chatMessagesSearched);
  const inTopic = root.topic ? await gather(history.topic(root.topic)) : [];
  const all = [root, ...inTopic.reverse(), ...inChat.reverse().filter((one) => one.root === root.id)];
  const distinct = [...new Map(all.map((one) => [one.id, one])).values()];
  const posts = distinct
    .filter((one) => !one.recalled)
    .sort(oldestFirst)
    .map(postOf);
  return { thread: threadOf(api.options.domain, place, root), posts, related: [] };
}

/** A thread goes with its first message, so a recall of that withdraws the replies too. */
export async function isRecalled(api: Api, { id, thread }: Message): Promise<boolean> {
  const history = new History(api);
  for (const one of new Set([messageIdOf(id), placeOf(thread).root])) {
    const message = await history.message(one);
    if (message === 'recalled' || (message !== 'malformed' && message.recalled)) return true;
  }
  return false;
}

/** Only its author can edit a message. */
function postOf({ id, sender, own, at, text, editedAt }: ChatMessage): Post {
  return {
    id: triggerIdOf(id),
    author: sender,
    own,
    at: isoTime(at),
    text: own ? withoutKey(text) : text,
    ...(editedAt !== undefined && { edit: { at: isoTime(editedAt), by: sender } }),
  };
}
