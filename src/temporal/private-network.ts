import { execFile } from 'node:child_process';
import { createServer } from 'node:net';
import { promisify } from 'node:util';
import { listen } from '../platforms/listen.ts';
import { findProgram } from '../runner/sandbox/own-programs.ts';

/** Where the embedded server listens. */
export interface NetworkPlacement {
  /** The start of the command that runs it there. Empty for this machine's own loopback. */
  readonly wrapper: readonly string[];
  readonly port: number;
  readonly uiPort: number;
}

const NETWORK = ['--unshare-net', '--dev-bind', '/', '/', '--'];
/** In a user namespace root loses its rights to other accounts' files. In a container it may need one all the same. */
const ISOLATIONS = [NETWORK, ['--unshare-user', ...NETWORK]];

/**
 * The server opens seven ports and has a login on none, so it gets a network of its own wherever it can,
 * and can still read the paths that it `needs`.
 */
export async function placeServer(
  PATH: string | undefined,
  needs: readonly string[],
): Promise<NetworkPlacement> {
  const bwrap = findProgram('bwrap', PATH);
  for (const isolation of ISOLATIONS) {
    if (bwrap && (await canIsolate(bwrap, isolation, needs))) {
      return { wrapper: [bwrap, ...isolation], port: 7233, uiPort: 8233 };
    }
  }
  const [port, uiPort] = await Promise.all([freePort(), freePort()]);
  return { wrapper: [], port, uiPort };
}

function canIsolate(bwrap: string, isolation: readonly string[], needs: readonly string[]): Promise<boolean> {
  const probe = ['/bin/sh', '-c', 'for path; do test -r "$path" || exit; done', 'sh', ...needs];
  return promisify(execFile)(bwrap, [...isolation, ...probe], { env: {} }).then(
    () => true,
    () => false,
  );
}

async function freePort(): Promise<number> {
  const probe = await listen(createServer(), { host: '127.0.0.1', port: 0 });
  await probe.close();
  return probe.port;
}
