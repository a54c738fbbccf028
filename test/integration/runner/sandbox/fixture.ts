import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { openSandbox, type SandboxOptions } from '../../../../src/runner/sandbox/index.ts';
import { type CommandSpec, startCommand } from '../../../../src/runner/workspace/command.ts';

/** A sandbox whose state directory, too long for a socket's path, holds one ticket's directory. */
export async function openFixture(kind: SandboxOptions['kind'], more: Partial<SandboxOptions> = {}) {
  const root = mkdtempSync(join(tmpdir(), 'steward-sandbox-'));
  const state = join(root, 'state'.repeat(25));
  const own = join(state, 'T-1');
  mkdirSync(own, { recursive: true });
  const [dir, tokenFile] = [join(state, 'sandbox'), join(state, 'panel-token')];
  const options = { kind, dir, tokenFile, hidden: [state, join(root, '.env')], mounts: [], ...more };
  const sandbox = await openSandbox(options);
  const place = { cwd: own, env: {}, writable: [own], readable: [], hosts: [] };
  const servers: Server[] = [];

  const start = (command: string, spec: Partial<CommandSpec> = {}) =>
    startCommand(sandbox, { ...place, command, ...spec });
  const run = async (command: string, spec: Partial<CommandSpec> = {}) => (await start(command, spec)).result;
  /** A loopback server that answers with these words, and counts its visits. */
  async function serve(words: string) {
    const served = { port: 0, visits: 0 };
    const server = createServer((_request, response) => response.end(words));
    servers.push(server.on('connection', () => (served.visits += 1)));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    served.port = (server.address() as AddressInfo).port;
    return served;
  }
  async function close() {
    await sandbox.close();
    for (const server of servers) server.close().closeAllConnections();
    rmSync(root, { recursive: true, force: true });
  }
  return { root, state, own, options, sandbox, place, start, run, serve, close };
}

export type Fixture = Awaited<ReturnType<typeof openFixture>>;

/** A `sleep` with a duration of its own, by which its processes are counted from outside. */
export function sleeper() {
  const seconds = `600.${process.hrtime.bigint()}`;
  const isMine = (pid: string) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8') === `sleep\0${seconds}\0`;
    } catch {
      return false;
    }
  };
  return { sleep: `sleep ${seconds}`, alive: () => readdirSync('/proc').filter(isMine).length };
}
