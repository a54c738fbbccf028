import { listSchedules, runSchedule, showSchedule } from '../../app/operations/schedules.ts';
import type { FiringView } from '../../app/queries/schedules.ts';
import { callOnce } from '../call.ts';
import type { Flags } from '../commands/options.ts';
import { blocks, fields, localTime, printList, section, table } from '../layout.ts';
import { printRecord } from '../terminal.ts';

const describeRunOutcome = ({ outcome, ticket }: FiringView): string =>
  ticket ? `${outcome} (${ticket})` : outcome;

export async function list(flags: Flags): Promise<void> {
  const { items } = await callOnce(flags, listSchedules, { repository: flags.repository });
  printList(
    flags,
    { items, next: null },
    {
      none: 'No schedules. Steward takes them from `schedules` in the settings, while it runs.',
      head: ['SCHEDULE', 'REPOSITORY', 'WHEN', 'NEXT', 'LAST', 'OUTCOME'],
      row: ({ id, repository, cron, timezone, nextRun, lastRun }) => [
        ...[id, repository, `${cron} ${timezone}`, localTime(nextRun)],
        ...(lastRun ? [localTime(lastRun.firedAt), describeRunOutcome(lastRun)] : ['never', '']),
      ],
    },
  );
}

export async function show(flags: Flags, schedule: string): Promise<void> {
  printRecord(flags, await callOnce(flags, showSchedule, { schedule }), (found) => {
    const { id, repository, cron, timezone, nextRun, instruction, runs } = found;
    const rows = runs.map((each) => [
      ...[localTime(each.firedAt), each.by ?? 'the clock', describeRunOutcome(each)],
      each.outcome === 'delivered' ? (each.pullRequest ?? '') : each.detail,
    ]);
    return blocks(
      fields({ Schedule: id, Repository: repository, When: `${cron} ${timezone}`, Next: localTime(nextRun) }),
      section('Instruction', instruction),
      rows.length > 0 ? table([['FIRED', 'BY', 'OUTCOME', 'DETAIL'], ...rows]) : 'It has not run yet.',
    );
  });
}

export async function run(flags: Flags, schedule: string): Promise<void> {
  printRecord(flags, await callOnce(flags, runSchedule, { schedule }), ({ schedule: id, isPaused }) =>
    isPaused
      ? `Fired ${id}. It waits until you resume Steward.`
      : `Fired ${id}. Follow it with: steward schedules show ${id}`,
  );
}
