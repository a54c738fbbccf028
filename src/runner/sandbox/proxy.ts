import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { Agent, createServer } from 'node:http';
import type { LookupFunction, Socket } from 'node:net';
import { RequestError, Server } from 'proxy-chain';
import { bare, type Endpoint, type HostList, isPublic, toEndpoint } from './host-list.ts';
import type { ReadOnlyRegistries } from './registries/read-only.ts';

/** Where a sandbox has its proxy, unless that port is a job's or a mirror's. */
export const USUAL_PROXY: Endpoint = { host: '127.0.0.1', port: 31_280 };

/** An HTTP proxy to the listed hosts and the registries. It listens nowhere: it is handed the connections of one sandbox. */
export function createProxy(
  hosts: HostList,
  registries: ReadOnlyRegistries,
  onDenied?: (host: string) => void,
): (connection: Socket) => void {
  const proxy = new Server({
    prepareRequestFunction: async ({ hostname, port }) => {
      const addresses = await admit(hosts, { host: bare(hostname), port }, onDenied);
      // An agent of its own, so that no pooled connection stands in for the address that was checked.
      return { httpAgent: new Agent(), ...pinnedTo(addresses) };
    },
  });
  // proxy-chain's own server drops connections without an IP address, as those of a Unix socket are.
  const server = createServer((request, response) => {
    const registry = registries.at(parseTarget(request.url));
    if (registry) registry.answer(request, response);
    else void proxy.onRequest(request, response);
  });
  server.on('connect', (request, _socket, head) => {
    const { socket, url } = request;
    const registry = registries.at(parseTarget(`http://${url}`));
    if (!registry) return void proxy.onConnect(request, socket, head);
    socket.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    socket.unshift(head);
    registry.accept(socket);
  });
  return (connection) => server.emit('connection', connection);
}

function parseTarget(address = ''): Endpoint | undefined {
  const url = URL.parse(address);
  return url ? toEndpoint(url) : undefined;
}

async function admit(
  hosts: HostList,
  target: Endpoint,
  onDenied?: (host: string) => void,
): Promise<LookupAddress[]> {
  const named = `${target.host}:${target.port}`;
  const listing = hosts.listing(target);
  if (listing === 'unlisted') {
    onDenied?.(named);
    throw new RequestError(`The sandbox may not reach ${named}. An operator can add it to agent.hosts.`, 403);
  }
  const found = await lookup(target.host, { all: true }).catch(() => {
    throw new RequestError(`The name ${target.host} could not be resolved.`, 502);
  });
  const admitted = found.filter(({ address }) => listing === 'exact' || isPublic(address));
  if (admitted.length > 0) return admitted;
  onDenied?.(named);
  throw new RequestError(
    `${target.host} is a private address. An operator can add ${named} to agent.hosts.`,
    403,
  );
}

/** A second look-up could give another answer than the one that was checked. */
function pinnedTo(addresses: LookupAddress[]): object {
  const dnsLookup: LookupFunction = (_name, options, answer) =>
    options.all ? answer(null, addresses) : answer(null, addresses[0]?.address ?? '', addresses[0]?.family);
  // Given as a plain object because proxy-chain asks for every overload of `dns.lookup`, and sockets use only this one.
  return { dnsLookup };
}
