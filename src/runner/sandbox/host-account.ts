import { execFile } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { findProgram } from './own-programs.ts';

/** The account that runs Steward, as its shell sees the machine. */
export class HostAccount {
  readonly env: NodeJS.ProcessEnv;
  readonly home: string;

  constructor(env = process.env) {
    this.env = env;
    this.home = env.HOME || homedir();
  }

  /** The place that a variable names, or else the usual one in the home. */
  place(variable: string, usual: string): string {
    return this.env[variable] || join(this.home, usual);
  }

  /** With links resolved. */
  find(program: string): string | undefined {
    return findProgram(program, this.env.PATH ?? '');
  }

  /** What a program prints: nothing where it is missing or fails. It runs in `/`, so that no project's settings count. */
  async ask(program: string, args: readonly string[], cwd = '/'): Promise<string> {
    const options = { cwd, env: this.env, timeout: 60_000 };
    const answer = await promisify(execFile)(program, args, options).catch(() => undefined);
    return answer?.stdout ?? '';
  }
}

/** The paths of a directory's entries: none where it cannot be read. */
export function listDirectory(dir: string, names = /^/): string[] {
  try {
    return readdirSync(dir).flatMap((name) => (names.test(name) ? join(dir, name) : []));
  } catch {
    return [];
  }
}
