import { WSClient } from '@larksuiteoapi/node-sdk';
import { messageOf } from '../../domain/message-of.ts';
import type { HintReceiver } from '../source.ts';
import type { Api } from './api.ts';
import { dispatcherFor, type EventHandlers } from './events.ts';
import { writeHint } from './hints.ts';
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
