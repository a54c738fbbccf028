import { finished } from 'node:stream/promises';
import pTimeout from 'p-timeout';
import type { CommandResult } from '../../domain/turn.ts';
import { noteDenials } from '../denials.ts';
import { describePassedLimit } from '../sandbox/limits/limits.ts';
import type { ProcessSpec, Sandbox } from '../sandbox/sandbox.ts';

const KEPT_BYTES = 16_000;
const DRAIN_LIMIT_MS = 5000;

export interface CommandSpec extends Omit<ProcessSpec, 'argv' | 'onDenied'> {
  readonly command: string;
  /** Milliseconds. Without it the command may run for ever. */
  readonly timeout?: number;
}

export interface RunningCommand {
  /** Settles when all that it started is dead. */
  readonly result: Promise<CommandResult>;
  /** The end of what it has printed so far. */
  output(): string;
  kill(): Promise<void>;
}

/** Runs a shell command in the sandbox, keeping only the end of its output. */
export async function startCommand(sandbox: Sandbox, spec: CommandSpec): Promise<RunningCommand> {
  const { command, timeout, ...place } = spec;
  // One pipe for both streams keeps their lines in the order they were printed.
  const argv = ['/bin/sh', '-c', 'exec /bin/sh -c "$0" 2>&1', command];
  let denials = '';
  const onDenied = noteDenials((note) => (denials += `\n[${note}]`));
  const shell = await sandbox.spawn({ ...place, argv, onDenied });
  shell.stdin.end();

  let overLimit = '';
  void shell.overLimit.then((exceeded) => (overLimit = `\n[${describePassedLimit(exceeded)}]`));

  let tail = Buffer.alloc(0);
  let cut = false;
  const keep = (chunk: Buffer): void => {
    cut ||= tail.length + chunk.length > KEPT_BYTES;
    tail = Buffer.concat([tail, chunk]).subarray(-KEPT_BYTES);
  };
  const drained = [shell.stdout, shell.stderr].map((stream) => finished(stream.on('data', keep)));
  // The word that the cut splits may be a secret, which could no longer be recognised.
  const output = (): string =>
    (cut ? tail.toString().replace(/^\S*\s?/, '[earlier output left out]\n') : tail.toString()) +
    denials +
    overLimit;

  let overdue = '';
  const timer =
    timeout === undefined
      ? undefined
      : setTimeout(() => {
          overdue = `\n[ran out of time after ${timeout / 1000} s]`;
          void shell.kill();
        }, timeout);
  const result = shell.exited.then(async (code) => {
    clearTimeout(timer);
    // Without a sandbox, a daemon that could not be traced may hold the pipe open for ever.
    await pTimeout(Promise.all(drained), { milliseconds: DRAIN_LIMIT_MS, message: false });
    return { passed: code === 0 && !overdue && !overLimit, output: output() + overdue };
  });
  return { result, output, kill: () => shell.kill() };
}

/** Runs a command to its end. On abort it throws, once the command is dead. */
export async function runCommand(
  sandbox: Sandbox,
  spec: CommandSpec,
  signal: AbortSignal,
): Promise<CommandResult> {
  signal.throwIfAborted();
  const running = await startCommand(sandbox, spec);
  const kill = (): void => void running.kill();
  if (signal.aborted) kill();
  signal.addEventListener('abort', kill);
  const result = await running.result;
  signal.removeEventListener('abort', kill);
  signal.throwIfAborted();
  return result;
}
