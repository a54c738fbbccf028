import { type Command, InvalidArgumentError } from 'commander';
import type { PageRequest } from '../../app/queries/paging.ts';

export interface Flags {
  readonly config: string;
  /** The address of a Steward on another machine, in place of `config`. */
  readonly server?: string;
  readonly json?: boolean;
  readonly repository?: string;
}

export interface ListFlags extends Flags {
  readonly limit?: number;
  readonly before?: number;
}

export const ticketArgument = 'T-12, or its thread as a URL or as acme/docs#7';

const rowsShown = 50;

export function examples(...lines: string[]): string {
  return `\nExample${lines.length > 1 ? 's' : ''}:\n${lines.map((line) => `  steward ${line}`).join('\n')}`;
}

/** A command, with its examples in its help. */
export function command(parent: Command, name: string, about: string, ...usage: string[]): Command {
  return parent
    .command(name)
    .description(about)
    .addHelpText('after', examples(...usage));
}

export function withJson(command: Command): Command {
  return command.option('--json', 'print JSON');
}

export function withPages(command: Command): Command {
  return withJson(command)
    .option('--limit <count>', `how many (default: ${rowsShown}, and all with --json)`, wholeNumber(1))
    .option('--before <position>', 'go on where the last page ended', wholeNumber(0));
}

export const withFilter = (command: Command): Command => withRepository(withPages(command));

export function withRepository(command: Command): Command {
  return command.option(
    '--repository <name>',
    'only that one, or those that match a pattern such as "acme/lib-*"',
  );
}

export function toPageRequest({ limit, before, json }: ListFlags): PageRequest {
  return { limit: limit ?? (json ? Infinity : rowsShown), before };
}

export function wholeNumber(least: number): (written: string) => number {
  return (written) => {
    if (/^\d{1,15}$/.test(written) && Number(written) >= least) return Number(written);
    throw new InvalidArgumentError(`Give a whole number from ${least} up.`);
  };
}

type CliAction = (flags: never, ...values: never[]) => Promise<void>;

/**
 * Gives a module's actions by name, and loads it only when one runs. Each is called with the flags, the program's
 * included, and then the command's arguments.
 */
export function lazyActions<Module extends Record<keyof Module, CliAction>>(
  load: () => Promise<Module>,
): (name: keyof Module) => (this: Command) => Promise<void> {
  return (name) =>
    async function () {
      const values: unknown[] = this.processedArgs;
      await Reflect.apply((await load())[name], undefined, [this.optsWithGlobals(), ...values]);
    };
}
