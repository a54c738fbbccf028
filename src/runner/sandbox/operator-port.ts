import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { isFromOwnAccount } from './peer-account.ts';
import { type Dial, forward } from './splice.ts';

/** Takes over a connection, and is told whether Steward's own account made it. */
export type Admit = (visitor: Socket, ownAccount: boolean) => void;

export interface OperatorPort {
  readonly port: number;
  close(): Promise<void>;
}

/** Other accounts can connect, and must not be able to use up the service's file descriptors. */
const MAX_STRANGERS = 128;

/** Listens on loopback for a server that has no login of its own. Port 0 takes any free one. */
export async function openOperatorPort(port: number, admit: Admit): Promise<OperatorPort> {
  const visitors = new Set<Socket>();
  let strangers = 0;
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (visitor) => {
    visitors.add(visitor);
    visitor.on('error', () => undefined).on('close', () => visitors.delete(visitor));
    void isFromOwnAccount(visitor).then((ownAccount) => {
      const hasLeft = visitor.destroyed || visitor.readableEnded;
      if (hasLeft || (!ownAccount && strangers >= MAX_STRANGERS)) return void visitor.destroy();
      if (!ownAccount) {
        strangers += 1;
        visitor.on('close', () => (strangers -= 1));
      }
      admit(visitor, ownAccount);
    });
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  const address = server.address();
  return {
    port: typeof address === 'object' && address ? address.port : port,
    async close() {
      server.close();
      for (const visitor of visitors) visitor.destroy();
      await once(server, 'close');
    },
  };
}

/** For a protocol in which a visitor cannot show a token. */
export function ownAccountOnly(dial: Dial): Admit {
  return (visitor, ownAccount) => (ownAccount ? forward(visitor, dial) : visitor.destroy());
}
