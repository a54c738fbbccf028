import { EventDispatcher } from '@larksuiteoapi/node-sdk';
import type { Bot } from './api.ts';
import type { FeishuHint } from './hints.ts';
import { silentLogger } from './transport.ts';

export interface EventHandlers {
  readonly readAll: readonly string[];
  notify(hint: FeishuHint): Promise<void>;
  membersChanged(): void;
}

/**
 * Turns events into hints. Talk that is plainly not for Steward gives none, and so costs nothing.
 * The SDK acknowledges an event when its handler resolves, and Feishu never delivers it again after that.
 */
export function dispatcherFor(bot: Bot, handlers: EventHandlers): EventDispatcher {
  const membersChanged = (): void => handlers.membersChanged();
  const chatsChanged = async (): Promise<void> => {
    handlers.membersChanged();
    await handlers.notify({ kind: 'chats' });
  };
  return new EventDispatcher({ logger: silentLogger }).register({
    'im.message.receive_v1': async ({ sender, message }) => {
      const { chat_id: chat, message_id: id, root_id: root } = message;
      const direct = message.chat_type === 'p2p';
      const mentioned = message.mentions?.some((mention) => mention.id.open_id === bot.openId) ?? false;
      const wanted = direct || mentioned || handlers.readAll.includes(chat);
      if (sender.sender_type !== 'user' || (!wanted && !root)) return;
      await handlers.notify({ kind: 'message', chat, message: id, root: root || id, direct, wanted });
    },
    'im.message.recalled_v1': async ({ chat_id: chat, message_id: message }) => {
      if (chat && message) await handlers.notify({ kind: 'recalled', chat, message });
    },
    'im.chat.member.bot.added_v1': chatsChanged,
    'im.chat.member.bot.deleted_v1': chatsChanged,
    'im.chat.disbanded_v1': chatsChanged,
    'im.chat.member.user.added_v1': membersChanged,
    'im.chat.member.user.deleted_v1': membersChanged,
    'im.chat.member.user.withdrawn_v1': membersChanged,
  });
}
