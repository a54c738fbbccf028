import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Admit } from './operator-port.ts';
import type { Dial } from './splice.ts';
import { webGate } from './web-gate.ts';

const TLS_HANDSHAKE = 0x16;

/**
 * Admits the operator to a job's port. Only the visitor's first bytes decide whether it speaks HTTP, so a job
 * cannot talk its way past the gate that withholds the panel's cookie. TLS would hide that cookie, and is refused.
 */
export function previewGate(dial: Dial, tokenFile: string | undefined): Admit {
  const web = webGate({ dial, tokenFile, callers: 'local' });
  return (visitor, ownAccount) => {
    if (!ownAccount) return web(visitor, ownAccount);
    // Dialled at once, since in some protocols the server speaks first.
    dial().then(
      (server) => join(visitor, server, () => web(visitor, ownAccount)),
      () => visitor.destroy(),
    );
  };
}

function join(visitor: Socket, server: Duplex, asHttp: () => void): void {
  if (visitor.destroyed) return void server.destroy();
  if (visitor.readableEnded) server.end();
  const endServer = (): void => void server.end();
  const endVisitor = (): void => visitor.destroySoon();
  server.on('close', endVisitor).pipe(visitor);
  visitor.on('close', () => server.destroy()).on('end', endServer);
  visitor.once('data', (first: Buffer) => {
    if (first[0] === TLS_HANDSHAKE) return void visitor.destroy();
    visitor.pause().unshift(first);
    if (!isHttp(first)) return void visitor.pipe(server);
    server.off('close', endVisitor).unpipe(visitor).destroy();
    asHttp();
  });
}

/** A page's script can choose a method of any length, so one word that fills a large first piece counts too. */
function isHttp(first: Buffer): boolean {
  return /^[!-~]+ \/|^[!-~]{256}/.test(first.toString('latin1'));
}
