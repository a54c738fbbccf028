import { once } from 'node:events';
import type { Server as HttpServer } from 'node:http';
import type { Server, Socket } from 'node:net';
import { SetupError } from '../domain/setup-error.ts';

export interface ListenAddress {
  readonly host: string;
  /** 0 takes any free one. */
  readonly port: number;
}

export interface Listening {
  readonly port: number;
  /** Ends the open connections too, also those that were upgraded. */
  close(): Promise<void>;
}

export async function listen(server: Server, { host, port }: ListenAddress): Promise<Listening> {
  const connections = new Set<Socket>();
  server.on('connection', (connection) => {
    connections.add(connection.on('close', () => connections.delete(connection)));
  });
  await once(server.listen(port, host), 'listening');
  const bound = server.address();
  return {
    port: typeof bound === 'object' && bound ? bound.port : port,
    async close() {
      const closed = once(server.close(), 'close');
      for (const connection of connections) connection.destroy();
      await closed;
    },
  };
}

interface ConfiguredAddress extends ListenAddress {
  /** Completes "Cannot ...". */
  readonly purpose: string;
  /** The section of the settings that holds the host and the port. */
  readonly section: string;
}

/** Serves a Hono app at an address from the settings. */
export async function serveHttp(
  server: HttpServer,
  app: { readonly fetch: (request: Request, env: object) => Response | Promise<Response> },
  { host, port, purpose, section }: ConfiguredAddress,
): Promise<Listening> {
  // Loaded here, so that those who need only `listen` start without it.
  const { getRequestListener } = await import('@hono/node-server');
  const serve = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  server.on('request', (request, response) => void serve(request, response));
  return listen(server, { host, port }).catch((error: NodeJS.ErrnoException) => {
    const reason = error.code === 'EADDRINUSE' ? 'the port is in use' : error.message;
    const fix = `Free the port, or change ${section}.port or ${section}.host.`;
    throw new SetupError('machine', `Cannot ${purpose} on ${host}:${port}: ${reason}. ${fix}`);
  });
}
