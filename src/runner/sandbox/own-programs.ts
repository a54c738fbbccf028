import { realpathSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, isAbsolute, join } from 'node:path';
import which from 'which';
import { isWithin } from './file-system.ts';

export const SYSTEM_PATH = ['/usr/local/bin', '/usr/bin', '/bin', '/usr/local/sbin', '/usr/sbin', '/sbin'];

/** Not `etc`, where npm keeps registry tokens. */
const PARTS_OF_A_PREFIX = ['bin', 'lib', 'libexec', 'include', 'share/git-core'];

/** The rest of `~/.local` is the operator's own scripts and packages. */
const PARTS_IN_LOCAL = ['libexec/git-core', 'share/git-core', 'include/node'];

export interface OwnPrograms {
  readonly readable: readonly string[];
  readonly PATH: string;
}

/** Steward's own Node and git, wherever they are installed, and the operator's programs that lie in `mounts`. */
export function findOwnPrograms(mounts: readonly string[]): OwnPrograms {
  const programs = [process.execPath, findProgram('git')].filter((program) => program !== undefined);
  const mounted = (process.env.PATH ?? '')
    .split(delimiter)
    .filter((dir) => isAbsolute(dir) && mounts.some((mount) => isWithin(dir, mount)));
  const path = new Set([...mounted, ...programs.map((program) => dirname(program)), ...SYSTEM_PATH]);
  return { readable: programs.flatMap(installation), PATH: [...path].join(delimiter) };
}

/** Passes over relative entries of PATH, which would let the current directory choose the program. */
export function findOnPath(name: string, PATH: string | undefined): string | undefined {
  return which.sync(name, { path: PATH, all: true, nothrow: true })?.find((file) => isAbsolute(file));
}

/** With links resolved. */
export function findProgram(name: string, PATH = process.env.PATH): string | undefined {
  const found = findOnPath(name, PATH);
  return found && realpathSync(found);
}

/** A program that lies loose, or straight in a home's `bin`, brings nothing along. */
function installation(program: string): string[] {
  const prefix = dirname(dirname(program));
  const installed = dirname(program) === join(prefix, 'bin') && !isWithin(homedir(), prefix);
  if (!installed) return [program];
  const isShared = prefix === join(homedir(), '.local');
  return [program, ...(isShared ? PARTS_IN_LOCAL : PARTS_OF_A_PREFIX).map((part) => join(prefix, part))];
}
