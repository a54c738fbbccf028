// Starting a process copies its parent's memory map, which for the service costs more than most calls of git do.
// So a few idle shells are kept, and a program is started by one of them wherever its input allows.
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { FileHandle } from 'node:fs/promises';
import { Socket } from 'node:net';
import { Readable } from 'node:stream';
import { killProcess } from './signal-process.ts';

export interface ProgramCall {
  readonly argv: readonly [string, ...string[]];
  readonly cwd: string;
  /** All that it gets. No process list shows these, nor its input. */
  readonly env: Readonly<Record<string, string>>;
  readonly input?: string | Readable;
  /** A file that it writes straight to, or what takes its output as it comes. */
  readonly stdout: FileHandle | ((chunk: Buffer) => void);
  readonly stderr?: (chunk: Buffer) => void;
  /** Kills it, with all in its process group. */
  readonly signal?: AbortSignal;
}

const MOST_IDLE_SHELLS = 4;
const LONGEST_SHELL_INPUT = 64 * 1024;
/** A shell's statuses for a program that it could not start. Those above 128 are for one that was killed. */
const NOT_STARTED = [126, 127];
/** What a program leaves running could write into the next one's output. It is in the shell's process group. */
const END_LEFTOVERS = `trap '' TERM; kill 0; trap - TERM`;

const idleShells = new Set<ChildProcessWithoutNullStreams>();

/** Gives its exit status. Throws if it could not start, or was called off. */
export async function runProgram(call: ProgramCall): Promise<number | null> {
  const { argv, cwd, env, input = '', stdout, signal } = call;
  signal?.throwIfAborted();
  const fitsShell =
    typeof input === 'string' &&
    typeof stdout === 'function' &&
    input.length <= LONGEST_SHELL_INPUT &&
    Object.keys(env).every((name) => /^[a-z_]\w*$/i.test(name)) &&
    ![...argv, cwd, ...Object.values(env), input].some((word) => word.includes('\0'));
  return fitsShell ? runInShell(call, input, stdout) : runDirectly(call);
}

async function runDirectly(call: ProgramCall): Promise<number | null> {
  const { argv, cwd, env, input = '', stdout, stderr } = call;
  const [program, ...args] = argv;
  const child = spawn(program, args, {
    cwd,
    env,
    stdio: ['pipe', typeof stdout === 'function' ? 'pipe' : stdout.fd, stderr ? 'pipe' : 'ignore'],
    detached: true,
  });
  if (typeof stdout === 'function') child.stdout?.on('data', stdout);
  if (stderr) child.stderr?.on('data', stderr);
  const unreadable = new AbortController();
  const signal = call.signal ? AbortSignal.any([call.signal, unreadable.signal]) : unreadable.signal;
  const source = typeof input === 'string' ? Readable.from([input]) : input;
  source.on('error', (error) => unreadable.abort(error));
  // It may end before it has read everything, and its exit status says why.
  if (child.stdin) source.pipe(child.stdin.on('error', () => undefined));
  await killingOnAbort(child.pid, signal, once(child, 'close')).finally(() => source.destroy());
  return child.exitCode;
}

async function runInShell(
  { argv, cwd, env, stderr, signal }: ProgramCall,
  input: string,
  stdout: (chunk: Buffer) => void,
): Promise<number> {
  const [shell = startShell()] = idleShells;
  idleShells.delete(shell);
  shell.ref();
  const mark = randomUUID();
  const steps = [
    `cd ${shellWord(cwd)} || exit 127`,
    ...Object.entries(env).map(([name, value]) => `export ${name}=${shellWord(value)}`),
    `exec ${argv.map(shellWord).join(' ')}`,
  ];
  const program = `(${steps.join('; ')})`;
  const fed = input ? `printf %s ${shellWord(input)} | ${program}` : `${program} </dev/null`;
  const marks = `printf ${mark}$end; printf ${mark}$end >&2`;
  shell.stdin.write(`${fed}; end=$((1000 + $?)); ${END_LEFTOVERS}; ${marks}\n`);

  const over = new AbortController();
  const ended = Promise.race([
    Promise.all([readUpTo(mark, shell.stdout, stdout), readUpTo(mark, shell.stderr, stderr)]),
    once(shell, 'exit', { signal: over.signal }).then(() => [NaN]),
  ]);
  let status = NaN;
  try {
    [status = NaN] = await killingOnAbort(shell.pid, signal, ended);
  } finally {
    over.abort();
    for (const stream of [shell.stdout, shell.stderr]) stream.removeAllListeners('data');
    // A killed program may have left children that ignore a request to end.
    if (status <= 128 && idleShells.size < MOST_IDLE_SHELLS) {
      shell.unref();
      idleShells.add(shell);
    } else killGroup(shell.pid);
  }
  if (Number.isNaN(status)) throw new Error(`The shell that ran ${argv[0]} ended before it did.`);
  if (NOT_STARTED.includes(status)) throw new Error(`Cannot start ${argv[0]} in ${cwd}.`);
  return status;
}

/** It ends with this process, when its input closes. */
function startShell(): ChildProcessWithoutNullStreams {
  const shell = spawn('/bin/sh', ['-s'], { cwd: '/', env: {}, detached: true });
  const forget = (): void => void idleShells.delete(shell);
  shell.on('error', forget).on('exit', forget);
  for (const stream of [shell.stdin, shell.stdout, shell.stderr])
    if (stream instanceof Socket) stream.on('error', forget).unref();
  return shell;
}

/** One word for a shell, whatever it holds. */
export const shellWord = (word: string): string => `'${word.replaceAll("'", `'\\''`)}'`;

/** Passes on all that comes before the mark, and gives the exit status in the four digits that follow it. */
function readUpTo(mark: string, stream: Readable, take?: (chunk: Buffer) => void): Promise<number> {
  let tail: Buffer = Buffer.alloc(0);
  return new Promise((resolve) => {
    stream.on('data', (chunk: Buffer) => {
      const unread = Buffer.concat([tail, chunk]);
      const found = unread.indexOf(mark);
      const cut = found >= 0 ? found : Math.max(0, unread.length - mark.length);
      if (cut > 0) take?.(unread.subarray(0, cut));
      tail = unread.subarray(cut);
      const digits = found >= 0 ? tail.toString('latin1', mark.length, mark.length + 4) : '';
      if (digits.length === 4) resolve(Number(digits) - 1000);
    });
  });
}

async function killingOnAbort<Result>(
  leader: number | undefined,
  signal: AbortSignal | undefined,
  ended: Promise<Result>,
): Promise<Result> {
  const kill = (): void => killGroup(leader);
  signal?.addEventListener('abort', kill);
  const result = await ended.finally(() => signal?.removeEventListener('abort', kill));
  signal?.throwIfAborted();
  return result;
}

function killGroup(leader: number | undefined): void {
  if (leader !== undefined) killProcess(-leader);
}
