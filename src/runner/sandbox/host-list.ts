import { BlockList, isIPv4, isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import { SetupError } from '../../domain/setup-error.ts';
import { isLoopback } from '../../platforms/loopback.ts';

export interface Endpoint {
  readonly host: string;
  readonly port: number;
}

/** `exact` also lets the name lead to a private address. */
export type Listing = 'exact' | 'public' | 'unlisted';

const ENTRY = /^((?:\*\.)?[\w.-]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/;

const RESERVED = subnets(
  ...['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '169.254.0.0/16', '172.16.0.0/12'],
  ...['192.0.0.0/24', '192.168.0.0/16', '198.18.0.0/15', '224.0.0.0/3'],
  // Teredo and 6to4 wrap an IPv4 address, which may be a private one.
  ...['2001::/32', '2002::/16'],
);
const GLOBAL_IPV6 = subnets('2000::/3');

/** The hosts that a process may reach. */
export class HostList {
  readonly #entries: readonly { host: string; port: number | undefined }[];

  constructor(hosts: readonly string[]) {
    this.#entries = hosts.map((entry) => {
      const [, host, port] = ENTRY.exec(entry.toLowerCase()) ?? [];
      if (host === undefined || Number(port) > 65_535) {
        throw new SetupError('settings', `"${entry}" is not a host. Write it as name, *.name or name:port.`);
      }
      return { host: bare(host), port: port === undefined ? undefined : Number(port) };
    });
  }

  listing(target: Endpoint): Listing {
    const name = bare(target.host);
    const matches = this.#entries
      .filter(({ port }) => port === undefined || port === target.port)
      .filter(({ host }) => (host.startsWith('*.') ? name.endsWith(host.slice(1)) : host === name));
    if (matches.some(({ host, port }) => host === name && port !== undefined)) return 'exact';
    return matches.length > 0 ? 'public' : 'unlisted';
  }

  /** Most programs skip the proxy for these, so they are bridged as well. */
  get loopback(): Endpoint[] {
    return this.#entries.flatMap(({ host, port }) =>
      isLoopback(host) && port !== undefined ? { host, port } : [],
    );
  }
}

export function toEndpoint(url: URL): Endpoint {
  return { host: bare(url.hostname), port: Number(url.port || (url.protocol === 'https:' ? 443 : 80)) };
}

/** False for this machine, its local network, and all else that is not on the open internet. */
export function isPublic(address: string): boolean {
  const own = Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
  if (own.some((candidate) => candidate.address === address)) return false;
  if (isIPv4(address)) return !RESERVED.check(address, 'ipv4');
  return isIPv6(address) && GLOBAL_IPV6.check(address, 'ipv6') && !RESERVED.check(address, 'ipv6');
}

/** Without the brackets of an IPv6 address or the final dot of a name. */
export function bare(host: string): string {
  return host.toLowerCase().replace(/^\[|[\].]$/g, '');
}

function subnets(...ranges: string[]): BlockList {
  const list = new BlockList();
  for (const range of ranges) {
    const [address = '', bits] = range.split('/');
    list.addSubnet(address, Number(bits), isIPv4(address) ? 'ipv4' : 'ipv6');
  }
  return list;
}
