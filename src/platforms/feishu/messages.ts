import { z } from 'zod';
import type { Person } from '../../domain/person.ts';
import type { Thread } from '../../domain/thread.ts';
import type { Bot } from './api.ts';
import { type FeishuContent, toContent } from './incoming-text.ts';
import { type ChatPlace, chatUrl, sourceName, threadIdOf } from './references.ts';

/** A message as history gives it. Times are in milliseconds, by Feishu's clock. */
export interface ChatMessage extends ChatPlace, FeishuContent {
  readonly id: string;
  /** Feishu's id for the replies that are folded under the root, once there is one. */
  readonly topic: string | undefined;
  readonly at: number;
  readonly editedAt: number | undefined;
  readonly sender: Person;
  readonly own: boolean;
  readonly recalled: boolean;
}

const stamp = z
  .string()
  .regex(/^\d{1,15}$/)
  .transform(Number);
const messageId = z.string().regex(/^om_\w+$/);

const item = z.object({
  message_id: messageId,
  chat_id: z.string().regex(/^oc_\w+$/),
  root_id: messageId.or(z.literal('')).optional(),
  thread_id: z.string().optional(),
  msg_type: z.string(),
  create_time: stamp,
  update_time: stamp.optional(),
  deleted: z.boolean().default(false),
  updated: z.boolean().default(false),
  sender: z.object({ id: z.string(), sender_type: z.string() }).default({ id: '', sender_type: '' }),
  body: z.object({ content: z.string() }).optional(),
  mentions: z.array(z.object({ key: z.string(), id: z.string(), name: z.string() })).nullish(),
});

/** Nothing for a malformed item. */
export function parseMessage(json: unknown, bot: Bot): ChatMessage | undefined {
  try {
    const { message_id: id, sender, deleted, ...rest } = item.parse(json);
    const kind = sender.sender_type === 'user' && rest.msg_type !== 'system' ? 'person' : 'bot';
    return {
      id,
      chat: rest.chat_id,
      root: rest.root_id || id,
      topic: rest.thread_id || undefined,
      at: rest.create_time,
      editedAt: rest.updated ? rest.update_time : undefined,
      // People choose their own names, so only the id is fit to stand where a login does.
      sender: { source: sourceName, id: sender.id, login: sender.id, kind },
      own: kind === 'bot' && [bot.appId, bot.openId].includes(sender.id),
      recalled: deleted,
      ...(deleted
        ? { text: '', addressee: 'nobody' }
        : toContent(rest.msg_type, rest.body?.content ?? '', rest.mentions ?? [], bot)),
    };
  } catch {
    return undefined;
  }
}

/** `root` is absent when it cannot be read any more. */
export function toThread(domain: string, place: ChatPlace, root: ChatMessage | undefined): Thread {
  const open = root !== undefined && !root.recalled;
  const [firstLine = ''] = root?.text.split('\n', 1) ?? [];
  return {
    id: threadIdOf(place),
    url: chatUrl(domain, place),
    title: open ? titleOf(firstLine) : 'A recalled message',
    author: root?.sender ?? { source: sourceName, id: '', login: 'unknown', kind: 'deleted' },
    open,
  };
}

/** The cut splits no Latin word, since half of a secret could no longer be recognised. */
function titleOf(line: string): string {
  const start = [...line.slice(0, 200)].slice(0, 100).join('');
  return /[!-~]/.test(line.charAt(start.length)) ? `${start.replace(/[!-~]+$/, '')}…` : start;
}

export const oldestFirst = (a: ChatMessage, b: ChatMessage): number => a.at - b.at;
