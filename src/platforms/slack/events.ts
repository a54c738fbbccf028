import { z } from 'zod';
import { type ChatHint, messageHint } from '../chat/hints.ts';
import type { SlackApi, SlackBot } from './api.ts';
import { idOfPress, pressIn } from './buttons.ts';
import { messageItem, toMessage } from './messages.ts';
import { isDirectChannel } from './references.ts';

const callback = z.object({
  event: z.looseObject({
    type: z.string(),
    subtype: z.string().nullish(),
    channel: z.string().regex(/^\w+$/).catch(''),
    user: z.unknown().optional(),
  }),
});
const deletion = z.object({ deleted_ts: messageItem.shape.ts });
const tombstone = z.object({
  message: z.object({ subtype: z.literal('tombstone'), ts: messageItem.shape.ts }),
});
const ofMembers = ['member_joined_channel', 'member_left_channel'];
const ofChannels = ['channel_left', 'group_left'];

export const changesMembers = (payload: unknown): boolean =>
  ofMembers.includes(callback.safeParse(payload).data?.event.type ?? '');

/** What an envelope's payload tells a poll, if anything. Repeats give equal hints, or at least one trigger's id. */
export function hintFor(payload: unknown, api: SlackApi, bot: SlackBot): ChatHint | undefined {
  const press = pressIn(payload, api.transport.now());
  if (press) {
    const { chat, root } = press;
    const direct = isDirectChannel(chat);
    return { kind: 'message', chat, root, message: idOfPress(press), direct, wanted: true, event: press };
  }

  const event = callback.safeParse(payload).data?.event;
  if (!event?.channel) return undefined;
  const { type, channel: chat } = event;
  if (ofChannels.includes(type) || (ofMembers.includes(type) && event.user === bot.userId))
    return { kind: 'chats' };
  if (type !== 'message' && type !== 'app_mention') return undefined;
  const deleted = deletion.safeParse(event).data?.deleted_ts ?? tombstone.safeParse(event).data?.message.ts;
  if (deleted) return { kind: 'recalled', chat, message: deleted };

  const item = messageItem.safeParse(event).data;
  const message = item && toMessage(item, chat, bot);
  if (message?.sender.kind !== 'person') return undefined;
  const { id, root, addressee } = message;
  const told = { chat, root, message: id, direct: isDirectChannel(chat), event: item };
  return messageHint({ ...told, mentioned: addressee === 'steward' }, api.options.readAll);
}
