import { showStats } from '../../app/operations/stats.ts';
import type { Stats } from '../../app/queries/stats.ts';
import { countInWords } from '../../domain/count-in-words.ts';
import type { DurationSummary } from '../../domain/stats/durations.ts';
import type { Figures } from '../../domain/stats/tally.ts';
import * as words from '../../domain/stats/words.ts';
import { callOnce } from '../call.ts';
import type { Flags } from '../commands/options.ts';
import { blocks, fields, table } from '../layout.ts';
import { printRecord } from '../terminal.ts';

interface StatsFlags extends Flags {
  readonly since?: string;
  readonly until?: string;
}

export async function stats(flags: StatsFlags): Promise<void> {
  const { since, until, repository } = flags;
  printRecord(flags, await callOnce(flags, showStats, { since, until, repository }), statsText);
}

function statsText(all: Stats): string {
  const period = `from ${all.since} to ${all.until} (UTC)`;
  if (all.requests === 0) return `No ticket was opened ${period}. For a longer period, add: --since all`;
  const [opened, merged, closed] = [all.pullRequests, all.merged, all.closed].map(countInWords);
  return blocks(
    `Tickets opened ${period}`,
    fields({
      Requests: countInWords(all.requests),
      'Pull requests': `${opened} opened, ${merged} merged, ${closed} closed without merging`,
      'To acknowledgement': durationText(all.timeToAcknowledgement),
      'To pull request': durationText(all.timeToPullRequest),
      'To merge': durationText(all.timeToMerge),
      'Review rounds': all.merged > 0 && `${words.roundsInWords(all)} for each merged pull request`,
      'Cost per merge': all.merged > 0 && words.costPerMergedInWords(all),
      'Cost in all': words.totalCostInWords(all),
    }),
    groupTable('Repository', all.byRepository, ({ repository }) => repository),
    groupTable('Model', all.byModel, ({ model }) => words.modelInWords(model)),
    groupTable('Prompts', all.byPromptRevision, ({ promptRevision }) =>
      words.revisionInWords(promptRevision),
    ),
    'Times in the tables are medians.',
  );
}

function durationText({ count, median, p90 }: DurationSummary): string | false {
  return count > 0 && `median ${words.secondsInWords(median)}, 90% within ${words.secondsInWords(p90)}`;
}

function groupTable<Group extends Figures>(
  title: string,
  groups: readonly Group[],
  nameOf: (group: Group) => string,
): string {
  const head = [title, ...words.figureColumns.map(([name]) => name)].map((name) => name.toUpperCase());
  const rows = groups.map((group) => [nameOf(group), ...words.figureColumns.map(([, cell]) => cell(group))]);
  return table([head, ...rows]);
}
