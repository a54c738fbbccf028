import { readFileSync } from 'node:fs';
import { Command, CommanderError } from 'commander';
import { z } from 'zod';
import { Refusal } from '../app/queries/refusal.ts';
import { SetupError } from '../domain/setup-error.ts';
import { addAuditCommand } from './commands/audit.ts';
import { addJudgementCommands } from './commands/judgements.ts';
import { addMemoryCommands } from './commands/memories.ts';
import { examples } from './commands/options.ts';
import { addPromptCommands } from './commands/prompts.ts';
import { addServiceCommands } from './commands/service.ts';
import { addTicketCommands } from './commands/tickets.ts';
import { addInit } from './init.ts';
import { warn } from './terminal.ts';

/** Runs a command and gives its exit status. Each command loads its own code only when it runs. */
export async function run(args: readonly string[]): Promise<number> {
  try {
    await program().parseAsync(args, { from: 'user' });
    return Number(process.exitCode ?? 0);
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    if (error instanceof SetupError || error instanceof Refusal) {
      warn(error.message);
      return (error instanceof Refusal ? error.kind === 'invalid' : error.about === 'settings') ? 2 : 1;
    }
    warn(describe(error));
    return 1;
  }
}

function program(): Command {
  const manifest: unknown = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  const steward = new Command('steward')
    .description('A standing coding agent for repositories on GitHub or Gitea.')
    .version(z.object({ version: z.string() }).parse(manifest).version)
    .option('--config <file>', 'the settings file', 'steward.yaml')
    .exitOverride()
    .configureHelp({ showGlobalOptions: true, minWidthToWrap: 20 })
    .configureOutput({
      outputError: (message) => warn(`${message.trim().replaceAll('\n', ' ')} - see steward --help`),
    })
    .addHelpText('after', examples('init', 'start', 'status', 'show T-12', 'help show'));
  addInit(steward.commandsGroup('The service:'));
  addServiceCommands(steward);
  addTicketCommands(steward.commandsGroup('Tickets:'));
  addJudgementCommands(steward.commandsGroup('What it takes on, and how:'));
  addPromptCommands(steward);
  addAuditCommand(steward);
  addMemoryCommands(steward);
  return steward;
}

/** Only a fault of Steward's own deserves a stack trace. */
function describe(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (!('code' in error) || !/^(SQLITE_|E[A-Z]+$)/.test(String(error.code)))
    return error.stack ?? error.message;
  return `${error.message} (${String(error.code)}). Try again, or run \`steward doctor\` to check the set-up.`;
}
