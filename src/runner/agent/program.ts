import { access, constants, realpath, stat } from 'node:fs/promises';
import { delimiter, resolve } from 'node:path';
import { SetupError } from '../../domain/setup-error.ts';

export interface Program {
  readonly argv: readonly string[];
  /** What the sandbox must show for it to run. */
  readonly readable: readonly string[];
}

/** Finds a command's program as a shell would. `fix` says what to do if it is missing. */
export async function findProgram(command: readonly string[], fix: string): Promise<Program> {
  const [name = '', ...rest] = command;
  const program = await locate(name);
  if (!program) throw new SetupError('machine', `The agent's program "${name}" was not found. ${fix}`);

  // The agent runs in another directory, so files are named in full.
  const files = await Promise.all(rest.map(namedFile));
  const argv = [program, ...rest.map((argument, index) => files[index] ?? argument)];
  const needed = [program, ...files.filter((file) => file !== undefined)];
  // The sandbox's PATH may lead to another Node than Steward's, or to none.
  const node = /\.[cm]?js$/.test(program) ? [process.execPath] : [];
  return { argv: [...node, ...argv], readable: [...node, ...needed.map(withItsPackages)] };
}

async function locate(name: string): Promise<string | undefined> {
  const directories = name.includes('/') ? ['.'] : (process.env.PATH ?? '').split(delimiter);
  for (const directory of directories) {
    const file = await existingFile(resolve(directory, name));
    if (file && (await isExecutable(file))) return file;
  }
  return undefined;
}

/** A bare word such as `acp` is a subcommand, whatever lies in the current directory. */
async function namedFile(argument: string): Promise<string | undefined> {
  return /[./]/.test(argument) ? existingFile(argument) : undefined;
}

async function existingFile(path: string): Promise<string | undefined> {
  const found = await stat(path).catch(() => undefined);
  return found?.isFile() ? realpath(path) : undefined;
}

function isExecutable(file: string): Promise<boolean> {
  return access(file, constants.X_OK).then(
    () => true,
    () => false,
  );
}

/** A program that npm installed needs the packages beside it. */
function withItsPackages(file: string): string {
  return /^.*?\/node_modules(?=\/)/.exec(file)?.[0] ?? file;
}
