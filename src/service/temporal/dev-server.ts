import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync, statSync } from 'node:fs';
import { connect } from 'node:net';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { SetupError } from '../../domain/setup-error.ts';
import { signalGroup } from './leftover.ts';

const script = path.join(import.meta.dirname, '../../../temporal-dev.sh');

export interface DevServerOptions {
  readonly port: number;
  readonly uiPort: number;
  readonly args: readonly string[];
  readonly env: NodeJS.ProcessEnv;
  readonly logFile: string;
}

export interface DevServer {
  readonly exited: Promise<void>;
  stop(): Promise<void>;
}

/** The path of the Temporal CLI, which temporal-dev.sh installs if need be. */
export async function findCli(env: NodeJS.ProcessEnv, log: (message: string) => void): Promise<string> {
  const child = spawn('bash', [script, '--print-cli'], { env, stdio: ['ignore', 'pipe', 'pipe'] });
  const said: string[] = [];
  createInterface(child.stderr).on('line', (line) => {
    if (/^(Installing|Downloading) Temporal/.test(line)) log(line);
    else if (line.trim()) said.push(line.trim());
  });
  const [printed] = await Promise.all([text(child.stdout), once(child, 'close')]).catch(() => {
    throw new SetupError('machine', 'The embedded Temporal server needs bash. Put it on PATH.');
  });
  if (child.exitCode === 0) return printed.trim();
  const [fix = 'temporal-dev.sh was interrupted.', cause] = said.reverse();
  throw new SetupError('machine', cause ? `${fix} (${cause})` : fix);
}

/** Runs temporal-dev.sh, and returns once the server listens. */
export async function startDevServer(options: DevServerOptions): Promise<DevServer> {
  for (let attempt = 1; ; attempt++) {
    const logged = statSync(options.logFile, { throwIfNoEntry: false })?.size ?? 0;
    const server = launch(options);
    if (await comesUp(server, options)) return server;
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

function launch({ port, uiPort, args, env, logFile }: DevServerOptions): DevServer {
  const output = openSync(logFile, 'a');
  // In a process group of its own it outlives Ctrl-C, until the workers that need it have shut down.
  const child = spawn('bash', [script, ...args, '--port', `${port}`, '--ui-port', `${uiPort}`], {
    env,
    detached: true,
    stdio: ['ignore', output, output],
  });
  closeSync(output);

  function signal(name: NodeJS.Signals): void {
    if (child.pid && child.exitCode === null && child.signalCode === null) signalGroup(child.pid, name);
  }
  const kill = (): void => signal('SIGKILL');
  process.once('exit', kill);
  const forget = (): void => void process.off('exit', kill);
  const exited = once(child, 'exit').then(forget, forget);

  return {
    exited,
    async stop() {
      signal('SIGTERM');
      // All that it acknowledged is on disk, so a slow shutdown is not worth the wait.
      const timer = setTimeout(kill, 2000);
      await exited;
      clearTimeout(timer);
    },
  };
}

async function comesUp({ exited }: DevServer, { port, uiPort }: DevServerOptions): Promise<boolean> {
  const deadline = Date.now() + 60_000;
  const gone = exited.then(() => true);
  while (Date.now() < deadline && !(await Promise.race([gone, sleep(50, false)]))) {
    if ((await isListening(port)) && (await isListening(uiPort))) return true;
  }
  return false;
}

async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, '127.0.0.1');
  const listening = await once(socket, 'connect').then(
    () => true,
    () => false,
  );
  socket.destroy();
  return listening;
}
