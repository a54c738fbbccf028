import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { SetupError } from '../domain/setup-error.ts';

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
