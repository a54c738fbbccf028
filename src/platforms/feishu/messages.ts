import { z } from 'zod';
import { type ChatMessage, chatPerson } from '../chat/message.ts';
import type { Bot } from './api.ts';
import { toContent } from './incoming-text.ts';
import { readKeyStart, withoutKey } from './outgoing-text.ts';
import { sourceName } from './references.ts';

export interface FeishuMessage extends ChatMessage {
  /** With the last line, which in Steward's own spells the key. */
  readonly written: string;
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
export function parseMessage(json: unknown, bot: Bot): FeishuMessage | undefined {
  try {
    const { message_id: id, sender, deleted, ...rest } = item.parse(json);
    const kind = sender.sender_type === 'user' && rest.msg_type !== 'system' ? 'person' : 'bot';
    const own = kind === 'bot' && [bot.appId, bot.openId].includes(sender.id);
    const { text, addressee } = deleted
      ? ({ text: '', addressee: 'nobody' } as const)
      : toContent(rest.msg_type, rest.body?.content ?? '', rest.mentions ?? [], bot);
    const key = own ? readKeyStart(text) : undefined;
    return {
      id,
      chat: rest.chat_id,
      root: rest.root_id || id,
      topic: rest.thread_id || undefined,
      at: rest.create_time,
      editedAt: rest.updated ? rest.update_time : undefined,
      sender: chatPerson(sourceName, sender.id, kind),
      own,
      recalled: deleted,
      addressee,
      written: text,
      text: own ? withoutKey(text) : text,
      ...(key && { mark: { key } }),
    };
  } catch {
    return undefined;
  }
}
