import { type Command, Option } from 'commander';
import { agentKinds } from '../../config/agent-kinds.ts';
import type { InitFlags } from '../init.ts';
import type { Terminal } from '../questions.ts';
import { examples } from './options.ts';

export function addInit(program: Command, terminal?: Terminal, env = process.env): void {
  const choice = (flag: string, about: string, choices: readonly string[]): Option =>
    new Option(flag, about).choices(choices).default(choices[0]);
  program
    .command('init')
    .description('write a first steward.yaml, and a private .env')
    .option(
      '--repository <owner/name...>',
      'the repositories to look after, or patterns such as "acme/*" (default: the git remote)',
    )
    .option('--allow <who...>', 'who may ask: logins, team:ORG/SLUG, permission:LEVEL, slack:MEMBER_ID')
    .option('--model <model>', 'the model; for opencode, PROVIDER/MODEL')
    .addOption(choice('--agent <agent>', 'the coding agent', agentKinds))
    .option('--command <command>', 'with --agent custom: the program and its arguments')
    .option('--api-url <url>', 'the API of a GitHub Enterprise Server')
    .addOption(
      new Option('--gitea <url>', 'the Gitea that hosts the repository, in place of GitHub').conflicts(
        'apiUrl',
      ),
    )
    .option('--slack', 'take requests in Slack too')
    .addOption(choice('--sandbox <sandbox>', 'what confines the agent', ['bubblewrap', 'none']))
    .option('--save-secrets', "copy the token and the model's key from the environment to .env")
    .option('--force', 'replace a settings file that exists')
    .addHelpText(
      'after',
      examples('init --repository acme/docs --allow LOGIN --model deepseek/deepseek-flash'),
    )
    .action(async (_, command: Command) => {
      const { init } = await import('../init.ts');
      await init(
        command.optsWithGlobals<InitFlags>(),
        terminal ?? { input: process.stdin, output: process.stdout },
        env,
      );
    });
}
