import { readFile } from 'node:fs/promises';
import { createServer, isIPv4, type Socket } from 'node:net';
import { endianness } from 'node:os';
import { listen, type Listening } from '../../platforms/listen.ts';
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

/** A table that changes while it is read can skip a row. */
const READINGS = 3;

const IPV4_MAPPED = [...Array<number>(10).fill(0), 255, 255];
const IPV6_LOOPBACK = [...Array<number>(15).fill(0), 1];

/**
 * Whether this connection was made by Steward's own account, or by root, which can read every token anyway.
 * Only Linux says who made a connection, so elsewhere every account passes.
 */
async function isFromOwnAccount(connection: Socket): Promise<boolean> {
  if (process.platform !== 'linux') return true;
  const account = await peerAccount(connection);
  return account === 0 || account === process.geteuid?.();
}

/** The uid that made a connection over IPv4 or to ::1. Nothing if it came from another machine, or is closed. */
export async function peerAccount(connection: Socket): Promise<number | undefined> {
  const { remotePort, localPort } = connection;
  const from = addressBytes(connection.remoteAddress);
  const to = addressBytes(connection.localAddress);
  if (!from || !to || !remotePort || !localPort) return undefined;
  // Programs that use IPv6 sockets for everything are listed with IPv4-mapped addresses.
  const tables: Record<string, number[]> = from.length === 4 ? { tcp: [], tcp6: IPV4_MAPPED } : { tcp6: [] };
  for (let reading = 0; reading < READINGS; reading++) {
    for (const [name, prefix] of Object.entries(tables)) {
      const table = await readFile(`/proc/self/net/${name}`, 'latin1').catch(() => '');
      const ends = `${endpoint([...prefix, ...from], remotePort)} ${endpoint([...prefix, ...to], localPort)}`;
      const owner = ownerIn(table, ends);
      if (owner !== undefined) return owner;
    }
  }
  return undefined;
}

function addressBytes(address = ''): number[] | undefined {
  if (address === '::1') return IPV6_LOOPBACK;
  const plain = address.replace(/^::ffff:/, '');
  return isIPv4(plain) ? plain.split('.').map(Number) : undefined;
}

/** A socket that its program has closed has no inode, and is listed as root's whoever made it. */
export function ownerIn(table: string, ends: string): number | undefined {
  const rows = table.split('\n').filter((row) => row.includes(`: ${ends} `));
  const open = rows.map((row) => row.trim().split(/ +/)).find((fields) => fields[9] !== '0');
  return open && Number(open[7]);
}

/** As the kernel prints it: the address in words of the machine's byte order, then the port. */
function endpoint(address: readonly number[], port: number): string {
  const bytes = Buffer.from(address);
  if (endianness() === 'LE') bytes.swap32();
  return `${bytes.toString('hex')}:${port.toString(16).padStart(4, '0')}`.toUpperCase();
}
