import { readFile } from 'node:fs/promises';
import { isIPv4, type Socket } from 'node:net';
import { endianness } from 'node:os';

/** A table that changes while it is read can skip a row. */
const READINGS = 3;

const IPV4_MAPPED = [...Array<number>(10).fill(0), 255, 255];
const IPV6_LOOPBACK = [...Array<number>(15).fill(0), 1];

/**
 * Whether this connection was made by Steward's own account, or by root, which can read every token anyway.
 * Only Linux says who made a connection, so elsewhere every account passes.
 */
export async function isFromOwnAccount(connection: Socket): Promise<boolean> {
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
