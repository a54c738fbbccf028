import { SocketModeClient } from '@slack/socket-mode';
import { EnvHttpProxyAgent } from 'undici';
import { proxiesIn } from '../../domain/proxies.ts';
import { type ChatLink, type Dialler, meanwhile } from '../chat/connection.ts';
import type { SlackApi } from './api.ts';
import { changesMembers, hintFor } from './events.ts';
import { logger } from './transport.ts';

interface Envelope {
  readonly body: unknown;
  ack(): Promise<void>;
}

/** The SDK's own reconnecting is off, since one failure there ends the process or the connection for good. */
export function socketMode(api: SlackApi, membersChanged: () => void): Dialler {
  const { transport, options } = api;
  const down = `The connection to Slack is down. Check the way to ${options.apiUrl}, and that Socket Mode is on. ${meanwhile}`;

  async function dial(link: ChatLink): Promise<void> {
    const { signal } = link;
    const bot = await api.bot(signal);
    if (signal.aborted) return;
    const proxies = proxiesIn(process.env);
    const client = new SocketModeClient({
      appToken: transport.token('SLACK_APP_TOKEN'),
      autoReconnectEnabled: false,
      clientPingTimeout: 30_000,
      clientOptions: transport.clientOptions(signal),
      logger,
      // Without one, the SDK can also destroy a socket whose peer has gone silent.
      ...((proxies.httpProxy || proxies.httpsProxy) && { dispatcher: new EnvHttpProxyAgent(proxies) }),
    });
    signal.addEventListener('abort', () => void client.disconnect());

    async function receive(envelope: Envelope): Promise<void> {
      if (changesMembers(envelope.body)) membersChanged();
      const hint = hintFor(envelope.body, api, bot);
      if (hint) await link.notify(hint);
      await envelope.ack();
    }
    // Slack delivers again what is not acknowledged, and a sweep finds a message that it gives up on.
    client.on('slack_event', (envelope: Envelope) => void receive(envelope).catch(() => undefined));

    await client.start().catch((error: unknown) => {
      // The SDK gives no error for a socket that closes before its greeting.
      throw error ? transport.errorOf(error, 'connect for events', 'SLACK_APP_TOKEN') : new Error(down);
    });
    // Slack closes each connection after some hours.
    client.on('disconnected', () => link.ended());
    membersChanged();
    link.connected();
  }
  return { title: 'Slack', silence: down, timeout: 2 * options.requestTimeout, persists: false, dial };
}
