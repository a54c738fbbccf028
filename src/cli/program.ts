import { readFileSync } from 'node:fs';
import { Command, CommanderError, Option } from 'commander';
import { Refusal } from '../app/queries/refusal.ts';
import { SetupError } from '../domain/setup-error.ts';
import { addAuditCommand } from './commands/audit.ts';
import { addInit } from './commands/init.ts';
import { addJudgementCommands } from './commands/judgements.ts';
import { addMemoryCommands } from './commands/memories.ts';
import { examples } from './commands/options.ts';
import { addMeasureCommands } from './commands/measures.ts';
import { addPromptCommands } from './commands/prompts.ts';
import { addScheduleCommands } from './commands/schedules.ts';
import { addServiceCommands } from './commands/service.ts';
import { addTicketCommands } from './commands/tickets.ts';
import { addTokenCommands } from './commands/tokens.ts';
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

function version(): string {
  const manifest: unknown = JSON.parse(readFileSync(new URL('../../package.json', import.meta.url), 'utf8'));
  if (manifest instanceof Object && 'version' in manifest) return String(manifest.version);
  throw new Error("Steward's package.json has no version.");
}

function program(): Command {
  const steward = new Command('steward')
    .description('A standing coding agent for repositories on GitHub or Gitea.')
    .version(version())
    .option('--config <file>', 'the settings file', 'steward.yaml')
    .addOption(new Option('--server <url>', 'a Steward elsewhere, with STEWARD_TOKEN').env('STEWARD_URL'))
    .hook('preAction', settleServer)
    .exitOverride()
    .configureHelp({ showGlobalOptions: true, minWidthToWrap: 20 })
    .configureOutput({
      outputError: (message) => warn(`${message.trim().replaceAll('\n', ' ')} - see steward --help`),
    })
    .addHelpText('after', examples('init', 'start', 'status', 'show T-12', 'help show'));
  addInit(steward.commandsGroup('The service:'));
  addServiceCommands(steward);
  addTokenCommands(steward);
  addTicketCommands(steward.commandsGroup('Tickets:'));
  addJudgementCommands(steward.commandsGroup('What it takes on, and how:'));
  addPromptCommands(steward);
  addScheduleCommands(steward);
  addAuditCommand(steward);
  addMemoryCommands(steward);
  addMeasureCommands(steward.commandsGroup('How well it does:'));
  return steward;
}

/** These have only this machine to work on, whatever the environment says. */
const ownMachine = ['init', 'start', 'runner'];
/** These would seem to be about the other machine. */
const needsFiles = ['doctor', 'panel', 'backup', 'restore'];

/** A flag outranks the environment, so `--config` means this machine's Steward. */
function settleServer(steward: Command, action: Command): void {
  const isTyped = (option: string): boolean => steward.getOptionValueSource(option) === 'cli';
  const name = action.parent === steward ? action.name() : '';
  if (isTyped('server') && isTyped('config'))
    throw new SetupError(
      'settings',
      'Give --config for a Steward on this machine, or --server for another, and not both.',
    );
  if (
    !isTyped('server') &&
    (isTyped('config') || ownMachine.includes(name) || steward.getOptionValue('server') === '')
  )
    steward.setOptionValue('server', undefined);
  if (steward.getOptionValue('server') !== undefined && [...ownMachine, ...needsFiles].includes(name)) {
    const fix = 'Run it there. For a Steward on this machine, leave out --server and STEWARD_URL.';
    throw new SetupError('settings', `\`steward ${name}\` works only on Steward's own machine. ${fix}`);
  }
}

/** Only a fault of Steward's own deserves a stack trace. */
function describe(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (!('code' in error) || !/^(SQLITE_|E[A-Z]+$)/.test(String(error.code)))
    return error.stack ?? error.message;
  return `${error.message} (${String(error.code)}). Try again, or run \`steward doctor\` to check the set-up.`;
}
