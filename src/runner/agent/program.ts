import { realpath, stat } from 'node:fs/promises';
import which from 'which';
import { SetupError } from '../../domain/setup-error.ts';

export interface Program {
  readonly argv: readonly string[];
  /** What the sandbox must show for it to run. */
  readonly readable: readonly string[];
}

/** Finds a command's program as a shell would. `fix` says what to do if it is missing. */
export async function resolveCommand(command: readonly string[], fix: string): Promise<Program> {
  const [name = '', ...rest] = command;
  const found = await which(name, { nothrow: true });
  if (!found) throw new SetupError('machine', `The agent's program "${name}" was not found. ${fix}`);
  const program = await realpath(found);

  // The agent runs in another directory, so files are named in full.
  const files = await Promise.all(rest.map(namedFile));
  const argv = [program, ...rest.map((argument, index) => files[index] ?? argument)];
  const needed = [program, ...files.filter((file) => file !== undefined)];
  // The sandbox's PATH may lead to another Node than Steward's, or to none.
  const node = /\.[cm]?js$/.test(program) ? [process.execPath] : [];
  return { argv: [...node, ...argv], readable: [...node, ...needed.map(withItsPackages)] };
}

/** A bare word such as `acp` is a subcommand, whatever lies in the current directory. */
async function namedFile(argument: string): Promise<string | undefined> {
  const found = /[./]/.test(argument) ? await stat(argument).catch(() => undefined) : undefined;
  return found?.isFile() ? realpath(argument) : undefined;
}

/** A program that npm installed needs the packages beside it. */
function withItsPackages(file: string): string {
  return /^.*?\/node_modules(?=\/)/.exec(file)?.[0] ?? file;
}
