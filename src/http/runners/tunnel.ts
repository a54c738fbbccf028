// A Temporal server on the service's loopback is reached through the runner API, and so only with a runner's token.
import type { IncomingMessage } from 'node:http';
import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import { isLoopback } from '../../platforms/loopback.ts';
import { splice } from '../../runner/sandbox/splice.ts';

export const tunnelPath = '/runner/temporal';
export const tunnelProtocol = 'steward-temporal';

/** Where the tunnel leads. Nothing for a server that runners can dial themselves. */
export function tunnelEnd(address: string): { host: string; port: number } | undefined {
  const url = URL.parse(`tcp://${address}`);
  if (!url || !isLoopback(url.hostname)) return undefined;
  return { host: url.hostname.replace(/^\[|\]$/g, ''), port: Number(url.port || 7233) };
}

/** Answers a request to upgrade its connection. */
export function serveTunnel(
  address: string,
  isRunner: (request: IncomingMessage) => boolean,
): (request: IncomingMessage, runner: Duplex, head: Buffer) => void {
  const end = tunnelEnd(address);
  return (request, runner, head) => {
    const refuse = (status: string): void =>
      void runner.end(`HTTP/1.1 ${status}\r\nconnection: close\r\n\r\n`, () => runner.destroy());
    runner.on('error', () => undefined);
    try {
      if (!isRunner(request)) return refuse('401 Unauthorized');
    } catch {
      return refuse('500 Internal Server Error');
    }
    if (!end || request.url !== tunnelPath) return refuse('404 Not Found');
    runner.write(
      `HTTP/1.1 101 Switching Protocols\r\nconnection: upgrade\r\nupgrade: ${tunnelProtocol}\r\n\r\n`,
    );
    runner.unshift(head);
    splice(runner, connect({ ...end, noDelay: true }));
  };
}
