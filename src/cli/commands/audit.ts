import { type Command, Option } from 'commander';
import { command, lazyActions, withFilter } from './options.ts';

const auditActions = lazyActions(() => import('../actions/audit.ts'));

export function addAuditCommand(program: Command): void {
  withFilter(
    command(
      program,
      'audit',
      'who did what, and by which way',
      'audit --ticket T-12',
      'audit --who alice --action approve --since 30d',
      'audit --csv > audit.csv',
    ),
  )
    .addOption(
      new Option('--csv', 'print all of them for a spreadsheet').conflicts(['json', 'limit', 'before']),
    )
    .option('--who <name>', 'such as alice, github:alice or token:deploys')
    .option('--action <action>', 'such as approve, stop, prompt or prompt.save')
    .option('--way <way>', 'such as thread, chat, cli, panel or api')
    .option('--ticket <ticket>', 'only what was done to that one')
    .option('--since <when>', 'a day in UTC as 2026-03-01, a time, or how long ago as 30d')
    .option('--until <when>', 'the same, and that day included')
    .action(auditActions('audit'));
}
