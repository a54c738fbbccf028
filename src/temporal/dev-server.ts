import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, statSync } from 'node:fs';
import { Socket } from 'node:net';
import path from 'node:path';
import { extname } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import pRetry from 'p-retry';
import { SetupError } from '../domain/setup-error.ts';
import { killProcess } from '../platforms/signal-process.ts';
import type { NetworkPlacement } from './private-network.ts';

/** Read when this module loads, so both ends are of one version whatever happens to the installation later. */
const keeper = readFileSync(new URL(`keeper${extname(import.meta.url)}`, import.meta.url));

interface DevServerOptions extends NetworkPlacement {
  readonly args: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  readonly logFile: string;
}

export interface DevServer {
  readonly exited: Promise<void>;
  dial(which: 'port' | 'uiPort'): Promise<Socket>;
  stop(): Promise<void>;
}

/** Runs temporal-dev.sh, and returns once the server listens. It ends when this process does. */
export async function startDevServer(options: DevServerOptions): Promise<DevServer> {
  for (let attempt = 1; ; attempt++) {
    const logged = statSync(options.logFile, { throwIfNoEntry: false })?.size ?? 0;
    const server = launch(options);
    if (await comesUp(server)) return server;
    await server.stop();

    const output = readFileSync(options.logFile).subarray(logged).toString().trim();
    // The server picks its inner ports before it binds them, and can lose one in between.
    if (attempt < 3 && output.includes('address already in use')) continue;
    const cause = /^(Error|panic): .*/m.exec(output)?.[0] ?? output.split('\n').at(-1);
    throw new SetupError(
      'machine',
      `The embedded Temporal server did not start (${cause?.slice(0, 300) || 'no output'}). See ${options.logFile}.`,
    );
  }
}

function launch(options: DevServerOptions): DevServer {
  const { wrapper, port, uiPort, args, env, logFile } = options;
  const [program = '', ...rest] = [
    ...[...wrapper, process.execPath, '--input-type=module', '-'],
    ...['bash', script, ...args, '--port', `${port}`, '--ui-port', `${uiPort}`],
  ];
  const output = openSync(logFile, 'a');
  // In a process group of its own it outlives Ctrl-C, until the workers that need it have shut down.
  const child = spawn(program, rest, { env, detached: true, stdio: ['pipe', output, output, 'ipc'] });
  closeSync(output);
  child.stdin?.on('error', () => undefined).end(keeper);

  const dialling = new Map<unknown, (socket: unknown) => void>();
  let dialled = 0;
  child.on('message', (id, socket) => dialling.get(id)?.(socket));

  // Whichever of its processes died, the others go too.
  const killGroup = (): void => void (child.pid && killProcess(-child.pid));
  process.once('exit', killGroup);
  function ended(): void {
    killGroup();
    process.off('exit', killGroup);
    for (const answer of dialling.values()) answer(undefined);
  }
  const exited = once(child, 'exit').then(ended, ended);

  return {
    exited,
    dial: (which) =>
      new Promise((resolve, reject) => {
        const id = String((dialled += 1));
        function answer(socket: unknown): void {
          dialling.delete(id);
          if (socket instanceof Socket) resolve(socket.on('error', () => undefined));
          else reject(new Error('The embedded Temporal server is not listening.'));
        }
        dialling.set(id, answer);
        child.send(`${id} ${options[which]}`, (error) => error && answer(undefined));
      }),
    async stop() {
      if (child.connected) child.disconnect();
      const timer = setTimeout(killGroup, 3000);
      await exited;
      clearTimeout(timer);
    },
  };
}

function comesUp(server: DevServer): Promise<boolean> {
  const gone = new AbortController();
  void server.exited.then(() => gone.abort());
  async function listens(): Promise<boolean> {
    for (const which of ['port', 'uiPort'] as const) (await server.dial(which)).destroy();
    return true;
  }
  const tries = { retries: Infinity, minTimeout: 20, factor: 1, maxRetryTime: 60_000, signal: gone.signal };
  return pRetry(listens, tries).catch(() => false);
}

export const script = path.join(import.meta.dirname, '../../temporal-dev.sh');

/** temporal-dev.sh lets no others through to the server, and the processes around it need none. */
export function serverVariables(env: NodeJS.ProcessEnv, cli: string): NodeJS.ProcessEnv {
  const { PATH, HOME, TMPDIR, TZ, GOGC, GOMAXPROCS, GOMEMLIMIT } = env;
  return { PATH, HOME, TMPDIR, TZ, GOGC, GOMAXPROCS, GOMEMLIMIT, TEMPORAL_CLI: cli };
}

/** The path of the Temporal CLI, which temporal-dev.sh installs if need be. */
export async function findCli(env: NodeJS.ProcessEnv, log: (message: string) => void): Promise<string> {
  const child = spawn('bash', [script, '--print-cli'], {
    env,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  const said: string[] = [];
  createInterface(child.stderr).on('line', (line) => {
    if (/^(Installing|Downloading|Using) Temporal/.test(line)) log(line);
    else if (line.trim()) said.push(line.trim());
  });
  const [printed] = await Promise.all([text(child.stdout), once(child, 'close')]).catch(() => {
    throw new SetupError('machine', 'The embedded Temporal server needs bash. Put it on PATH.');
  });
  if (child.exitCode === 0) return printed.trim();
  const [fix = 'temporal-dev.sh was interrupted.', cause] = said.reverse();
  throw new SetupError('machine', cause ? `${fix} (${cause})` : fix);
}
