import { EventDispatcher, WSClient } from '@larksuiteoapi/node-sdk';
import { messageOf } from '../../domain/message-of.ts';
import type { HintReceiver } from '../source.ts';
import type { Api, Bot } from './api.ts';
import { type FeishuHint, writeHint } from './hints.ts';
import { silentLogger, withoutSecrets } from './transport.ts';

const firstDelay = 1000;
const longestDelay = 5 * 60_000;
const pingTimeoutSeconds = 30;
const meanwhile = 'Steward keeps trying, and reads what it missed once it is back.';

/** Keeps the SDK's connection up. The SDK mends a dropped socket, but gives up for good at any refusal. */
export class LongConnection {
  readonly #api: Api;
  readonly #receiver: HintReceiver;
  readonly #handlers: EventHandlers;
  readonly #closing = new AbortController();
  #client: WSClient | undefined;
  #timer: NodeJS.Timeout | undefined;
  #delay = firstDelay;

  constructor(api: Api, receiver: HintReceiver, membersChanged: () => void) {
    this.#api = api;
    this.#receiver = receiver;
    this.#handlers = {
      readAll: api.options.readAll,
      notify: (hint) => receiver.notify(writeHint(hint)),
      membersChanged,
    };
  }

  /** Returns at once: whatever goes wrong is told to the receiver. */
  open(): void {
    this.#connect().catch((error: unknown) => {
      this.#retry(messageOf(error));
    });
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#hangUp();
  }

  async #connect(): Promise<void> {
    const bot = await this.#api.bot(this.#closing.signal);
    if (this.#closing.signal.aborted) return;
    const { appId, appSecret, domain, requestTimeout } = this.#api.options;
    const down = `The long connection to Feishu is down. Check the way to ${domain}. ${meanwhile}`;
    // The SDK reports nothing while its first attempts fail.
    this.#timer = setTimeout(() => this.#receiver.trouble(down), requestTimeout);
    this.#client = new WSClient({
      appId,
      appSecret,
      domain,
      logger: silentLogger,
      handshakeTimeoutMs: requestTimeout,
      wsConfig: { pingTimeout: pingTimeoutSeconds },
      onReady: () => this.#connected(),
      onReconnected: () => this.#connected(),
      onReconnecting: () => this.#receiver.trouble(down),
      onError: ({ message }) => {
        const fix = 'Check FEISHU_APP_SECRET, and that the app takes its events by long connection.';
        this.#retry(`Feishu refused the long connection: ${withoutSecrets(message, [appSecret])}. ${fix}`);
      },
    });
    await this.#client.start({ eventDispatcher: dispatcherFor(bot, this.#handlers) });
  }

  #connected(): void {
    clearTimeout(this.#timer);
    this.#delay = firstDelay;
    this.#receiver.trouble(undefined);
    this.#handlers.membersChanged();
    // No event stands behind this hint, so only a new connection can repeat it.
    this.#handlers.notify({ kind: 'connected' }).catch((error: unknown) => {
      this.#retry(`Could not record the new connection to Feishu: ${messageOf(error)} ${meanwhile}`);
    });
  }

  #retry(trouble: string): void {
    this.#hangUp();
    if (this.#closing.signal.aborted) return;
    this.#receiver.trouble(trouble);
    this.#timer = setTimeout(() => this.open(), this.#delay);
    this.#delay = Math.min(2 * this.#delay, longestDelay);
  }

  #hangUp(): void {
    clearTimeout(this.#timer);
    this.#client?.close({ force: true });
    this.#client = undefined;
  }
}

interface EventHandlers {
  readonly readAll: readonly string[];
  notify(hint: FeishuHint): Promise<void>;
  membersChanged(): void;
}

/**
 * Turns events into hints. Talk that is plainly not for Steward gives none, and so costs nothing.
 * The SDK acknowledges an event when its handler resolves, and Feishu never delivers it again after that.
 */
function dispatcherFor(bot: Bot, handlers: EventHandlers): EventDispatcher {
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
