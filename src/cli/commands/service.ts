import type { Command } from 'commander';
import { command, lazyActions, withJson } from './options.ts';

const startActions = lazyActions(() => import('../actions/start.ts'));
const serviceActions = lazyActions(() => import('../actions/service.ts'));
const restoreActions = lazyActions(() => import('../actions/restore.ts'));
const doctorActions = lazyActions(() => import('../actions/doctor.ts'));

export function addServiceCommands(program: Command): void {
  command(
    program,
    'start',
    'run the service until Ctrl-C',
    'start',
    'start --config /etc/steward/steward.yaml',
  ).action(startActions('start'));
  command(program, 'runner', 'run only workers, for a service elsewhere', 'runner').action(
    startActions('runner'),
  );
  command(program, 'panel', 'print the link that opens the panel', 'panel').action(serviceActions('panel'));
  withJson(command(program, 'doctor', 'check the set-up and name each fix', 'doctor')).action(
    doctorActions('doctor'),
  );
  command(program, 'pause', 'hold back Evals, turns, deliveries and replies', 'pause').action(
    serviceActions('pause'),
  );
  command(program, 'resume', 'go on after a pause', 'resume').action(serviceActions('resume'));
  command(program, 'backup', 'copy the ledger, also while the service runs', 'backup ledger-monday.db')
    .argument('<file>', 'where to write the copy')
    .option('--force', 'replace a file that exists')
    .action(serviceActions('backup'));
  command(program, 'restore', "put a backup in the ledger's place", 'restore ledger-monday.db')
    .argument('<file>', 'what `steward backup` wrote')
    .action(restoreActions('restore'));
}
