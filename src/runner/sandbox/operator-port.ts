import { createServer, type Socket } from 'node:net';
import { listen, type Listening } from '../../platforms/listen.ts';
import { isFromOwnAccount } from './peer-account.ts';
import { type Dial, forward } from './splice.ts';

/** Takes over a connection, and is told whether Steward's own account made it. */
export type Admit = (client: Socket, ownAccount: boolean) => void;

export type OperatorPort = Listening;

/** Other accounts can connect, and must not be able to use up the service's file descriptors. */
const MAX_STRANGERS = 128;

/** Listens on loopback for a server that has no login of its own. Port 0 takes any free one. */
export function openOperatorPort(port: number, admit: Admit): Promise<OperatorPort> {
  let strangers = 0;
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (client) => {
    client.on('error', () => undefined);
    void isFromOwnAccount(client).then((ownAccount) => {
      const hasLeft = client.destroyed || client.readableEnded;
      if (hasLeft || (!ownAccount && strangers >= MAX_STRANGERS)) return void client.destroy();
      if (!ownAccount) {
        strangers += 1;
        client.on('close', () => (strangers -= 1));
      }
      admit(client, ownAccount);
    });
  });
  return listen(server, { host: '127.0.0.1', port });
}

/** For a protocol in which a visitor cannot show a token. */
export function ownAccountOnly(dial: Dial): Admit {
  return (client, ownAccount) => (ownAccount ? forward(client, dial) : client.destroy());
}
