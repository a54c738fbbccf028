import { EventDispatcher, WSClient } from '@larksuiteoapi/node-sdk';
import { silentLogger, withoutSecrets } from '../chat/chat-error.ts';
import { type ChatLink, type Dialler, meanwhile } from '../chat/connection.ts';
import { messageHint } from '../chat/hints.ts';
import type { Api, Bot } from './api.ts';

const pingTimeoutSeconds = 30;

/** The SDK mends a dropped socket and reports nothing while its first attempts fail. It gives up at any refusal. */
export function longConnection(api: Api, membersChanged: () => void): Dialler {
  const { appId, appSecret, domain, requestTimeout, readAll } = api.options;
  const down = `The long connection to Feishu is down. Check the way to ${domain}. ${meanwhile}`;
  async function dial(link: ChatLink): Promise<void> {
    const bot = await api.bot(link.signal);
    if (link.signal.aborted) return;
    function connected(): void {
      membersChanged();
      link.connected();
    }
    const client = new WSClient({
      appId,
      appSecret,
      domain,
      logger: silentLogger,
      handshakeTimeoutMs: requestTimeout,
      wsConfig: { pingTimeout: pingTimeoutSeconds },
      onReady: connected,
      onReconnected: connected,
      onReconnecting: () => link.down(down),
      onError: ({ message }) => {
        const fix = 'Check FEISHU_APP_SECRET, and that the app takes its events by long connection.';
        link.ended(`Feishu refused the long connection: ${withoutSecrets(message, [appSecret])}. ${fix}`);
      },
    });
    link.signal.addEventListener('abort', () => client.close({ force: true }));
    await client.start({ eventDispatcher: dispatcherFor(bot, readAll, link, membersChanged) });
  }
  return { title: 'Feishu', silence: down, timeout: requestTimeout, persists: true, dial };
}

/** The SDK acknowledges an event when its handler resolves, and Feishu never delivers it again after that. */
function dispatcherFor(
  bot: Bot,
  readAll: readonly string[],
  link: ChatLink,
  membersChanged: () => void,
): EventDispatcher {
  const chatsChanged = async (): Promise<void> => {
    membersChanged();
    await link.notify({ kind: 'chats' });
  };
  return new EventDispatcher({ logger: silentLogger }).register({
    'im.message.receive_v1': async ({ sender, message }) => {
      const { chat_id: chat, message_id: id, root_id: root } = message;
      const direct = message.chat_type === 'p2p';
      const mentioned = message.mentions?.some((mention) => mention.id.open_id === bot.openId) ?? false;
      const hint = messageHint({ chat, message: id, root: root || id, direct, mentioned }, readAll);
      if (hint && sender.sender_type === 'user') await link.notify(hint);
    },
    'im.message.recalled_v1': async ({ chat_id: chat, message_id: message }) => {
      if (chat && message) await link.notify({ kind: 'recalled', chat, message });
    },
    'im.chat.member.bot.added_v1': chatsChanged,
    'im.chat.member.bot.deleted_v1': chatsChanged,
    'im.chat.disbanded_v1': chatsChanged,
    'im.chat.member.user.added_v1': membersChanged,
    'im.chat.member.user.deleted_v1': membersChanged,
    'im.chat.member.user.withdrawn_v1': membersChanged,
  });
}
