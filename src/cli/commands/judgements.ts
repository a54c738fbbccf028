import type { Command } from 'commander';
import { command, lazyActions, withFilter, withJson, withPages } from './options.ts';

const exampleUrl = "'https://github.com/acme/docs/issues/7#issuecomment-501'";
const messageArgument = "a message's URL, or a trigger's id";

const judgementActions = lazyActions(() => import('../actions/judgements.ts'));
const ticketActions = lazyActions(() => import('../actions/tickets.ts'));
const policyActions = lazyActions(() => import('../actions/policy.ts'));

export function addJudgementCommands(program: Command): void {
  withJson(command(program, 'explain', 'what became of a message, and why', `explain ${exampleUrl}`))
    .argument('<url>', messageArgument)
    .action(judgementActions('explain'));
  withFilter(
    command(program, 'triggers', 'all that Steward has read, with dispositions', 'triggers --limit 10'),
  ).action(judgementActions('triggers'));
  withFilter(command(program, 'decisions', "the router's judgements", 'decisions --would-accept'))
    .option('--would-accept', 'only what the mode auto would have taken on')
    .action(judgementActions('decisions'));
  command(program, 'reevaluate', 'judge a message again', `reevaluate ${exampleUrl}`)
    .argument('<url>', messageArgument)
    .action(ticketActions('reevaluate'));

  const policy = command(
    program,
    'policy',
    'show the policy, list its versions or try another',
    'policy show',
    'policy try wider.yaml',
  );
  withJson(
    command(policy, 'show', 'the policy in force, or an earlier version', 'policy show', 'policy show v2'),
  )
    .argument('[version]', 'a version, or its number as v2')
    .option('--repository <name>', 'as it holds in that one')
    .action(policyActions('show'));
  withPages(command(policy, 'history', 'the versions, and what each changed', 'policy history'))
    .option('--repository <name>', 'as they held in that one')
    .action(policyActions('history'));
  withFilter(
    command(
      policy,
      'try',
      'which recorded triggers the gate would treat differently',
      'policy try wider.yaml',
    ),
  )
    .argument('<file>', 'a settings file, or a file with only a policy section')
    .action(policyActions('trial'));
}
