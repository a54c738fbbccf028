import { listTickets, type Overview } from '../../app/operations/status.ts';
import type { BatchSummary } from '../../app/queries/batches.ts';
import { type RunnerView, slotsInWords } from '../../app/queries/slots.ts';
import type { TicketSummary } from '../../app/queries/tickets.ts';
import { describeCounts } from '../../domain/batch-words.ts';
import { describeUsage } from '../../domain/usage.ts';
import { type Call, hasSeveralRepositories, readPages, withSteward } from '../call.ts';
import type { ListFlags } from '../commands/options.ts';
import { blocks, indented, more, section, table, terminalWidth } from '../layout.ts';
import { print, printJson } from '../terminal.ts';

export function status(flags: ListFlags & { all?: boolean }): Promise<void> {
  return withSteward(flags, async (call) => {
    const { all, json, repository } = flags;
    const overview = all ? await withEnded(flags, call) : await call(listTickets, { repository });
    if (json) printJson(overview);
    else print(describe(overview, await hasSeveralRepositories(call)));
  });
}

async function withEnded(flags: ListFlags, call: Call): Promise<Overview> {
  const { first, pages, next } = await readPages(
    flags,
    (page) => call(listTickets, { repository: flags.repository, all: true, ...page }),
    (overview) => overview.next ?? null,
  );
  return { ...first, tickets: pages.flatMap(({ tickets }) => tickets), next };
}

function describe(overview: Overview, withRepository: boolean): string {
  const { running, paused, problems, slots, runners, today, batches, outcomes, next } = overview;
  // An open batch stands for its open tickets, of which there may be hundreds.
  const tickets = overview.tickets.filter(
    ({ batch, outcome }) => outcome ?? !batches.some(({ id }) => id === batch),
  );
  const used = describeUsage(today);
  const workers = `${slotsInWords(slots)}, ${slots.wanted} queued.`;
  const state = running ? `Steward is running: ${workers}` : 'Steward is not running. Run: steward start';
  const counts = Object.entries(outcomes ?? {}).flatMap(([outcome, count]) =>
    count ? [`${count} ${outcome}`] : [],
  );
  const spread = runners.length > 1;
  const rows = (listed: readonly TicketSummary[], withRunner = false): string =>
    ticketRows(listed, { withRepository, withRunner });
  const withBatches = (needsPerson: boolean, after: string): string =>
    [...batches.filter((batch) => batch.needsPerson === needsPerson).map(batchRow), after]
      .filter(Boolean)
      .join('\n');
  return blocks(
    paused ? `${state}\nIt is paused. To go on, run: steward resume` : state,
    used && `Today (UTC): ${used}.`,
    section('Problems', problems.map(({ message }) => `- ${message.replaceAll('\n', '\n  ')}`).join('\n')),
    section('Needs a person', withBatches(true, rows(tickets.filter((ticket) => ticket.needsPerson)))),
    section(
      'In hand',
      withBatches(
        false,
        rows(
          tickets.filter((ticket) => !ticket.needsPerson && !ticket.outcome),
          spread,
        ),
      ),
    ),
    running && spread ? section('Runners', table(runners.map(runnerRow), terminalWidth() - 2)) : '',
    section(`Ended (${counts.join(', ')})`, rows(tickets.filter((ticket) => ticket.outcome))),
    tickets.length + batches.length === 0 ? `No ${outcomes ? '' : 'open '}tickets.` : '',
    more(next ?? null),
  );
}

const batchRow = ({ id, state, pattern, title, counts }: BatchSummary): string =>
  `${table([[id, state, pattern, title]], terminalWidth() - 2)}\n${indented(`${describeCounts(counts)}. See: steward show ${id}`)}`;

const runnerRow = (runner: RunnerView): string[] => [
  runner.name,
  runner.present ? slotsInWords(runner) : 'away',
];

/** What a ticket waits for has a line of its own, since a cut question or URL is of no use. */
function ticketRows(
  tickets: readonly TicketSummary[],
  { withRepository, withRunner }: Record<'withRepository' | 'withRunner', boolean>,
): string {
  const cells = tickets.map(({ id, stage, outcome, repository, title, runner }) => [
    id,
    outcome ?? stage,
    ...(withRepository ? [repository] : []),
    ...(withRunner ? [runner ?? ''] : []),
    title,
  ]);
  const lines = table(cells, terminalWidth() - 2).split('\n');
  return tickets
    .flatMap(({ waitingFor }, index) => [lines[index], ...(waitingFor ? [indented(waitingFor)] : [])])
    .join('\n');
}
