import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { promisify } from 'node:util';
import { findProgram } from '../../runner/sandbox/toolchain.ts';

/** Where the embedded server listens. */
export interface Placement {
  /** The start of the command that runs it there. Empty for this machine's own loopback. */
  readonly wrapper: readonly string[];
  readonly port: number;
  readonly uiPort: number;
}

const ISOLATION = ['--unshare-user', '--unshare-net', '--dev-bind', '/', '/', '--'];

/** The server opens seven ports and has a login on none, so it gets a network of its own wherever it can. */
export async function placeServer(PATH: string | undefined): Promise<Placement> {
  const bwrap = findProgram('bwrap', PATH);
  if (bwrap && (await canIsolate(bwrap))) return { wrapper: [bwrap, ...ISOLATION], port: 7233, uiPort: 8233 };
  const [port, uiPort] = await Promise.all([freePort(), freePort()]);
  return { wrapper: [], port, uiPort };
}

function canIsolate(bwrap: string): Promise<boolean> {
  return promisify(execFile)(bwrap, [...ISOLATION, '/bin/sh', '-c', ':'], { env: {} }).then(
    () => true,
    () => false,
  );
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const address = probe.address();
  await once(probe.close(), 'close');
  return typeof address === 'object' && address ? address.port : 0;
}
