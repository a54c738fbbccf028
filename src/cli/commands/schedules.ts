import type { Command } from 'commander';
import { command, lazyActions, withJson, withRepository } from './options.ts';

const scheduleArgument = 'its id in the settings';

const scheduleActions = lazyActions(() => import('../actions/schedules.ts'));

export function addScheduleCommands(program: Command): void {
  const usage = ['schedules list', 'schedules show weekly-deps', 'schedules run weekly-deps'] as const;
  const schedules = command(program, 'schedules', 'work that runs by the clock', ...usage);
  withRepository(withJson(command(schedules, 'list', 'each with its next and last run', usage[0]))).action(
    scheduleActions('list'),
  );
  withJson(command(schedules, 'show', 'one, with its latest runs', usage[1]))
    .argument('<id>', scheduleArgument)
    .action(scheduleActions('show'));
  withJson(command(schedules, 'run', 'fire one now, beside its times', usage[2]))
    .argument('<id>', scheduleArgument)
    .action(scheduleActions('run'));
}
