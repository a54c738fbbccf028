import { hasSeveralRepositories, repositoryFilter } from '../../app/queries/repositories.ts';
import { type RunnerView, slotsInWords } from '../../app/queries/slots.ts';
import { type ServiceStatus, statusOf } from '../../app/queries/status.ts';
import { endedTickets, type TicketSummary } from '../../app/queries/tickets.ts';
import { isRunning } from '../../config/state-lock.ts';
import { describeUsage } from '../../domain/usage.ts';
import { outcomeCounts } from '../../ledger/ticket-lists.ts';
import { type ListFlags, toPageRequest } from '../commands/options.ts';
import { blocks, indented, more, section, table, terminalWidth } from '../layout.ts';
import { withLedger } from '../open-ledger.ts';
import { printRecord } from '../terminal.ts';

interface Overview extends ServiceStatus {
  readonly running: boolean;
  readonly outcomes?: Record<string, number>;
  readonly next?: number | null;
}

export async function status(flags: ListFlags & { all?: boolean }): Promise<void> {
  await withLedger(flags, async (db, places) => {
    const repositories = await repositoryFilter(db, flags.repository);
    const areSeveral = await hasSeveralRepositories(db);
    const print = (overview: Overview): void =>
      printRecord(flags, overview, () => describe(overview, areSeveral));
    const open = { running: isRunning(places.stateDir), ...(await statusOf(db, places, repositories)) };
    if (!flags.all) return print(open);
    const { items, next } = await endedTickets(db, toPageRequest(flags), undefined, repositories);
    const tickets = flags.before === undefined ? [...open.tickets, ...items] : items;
    print({ ...open, tickets, outcomes: await outcomeCounts(db, repositories), next });
  });
}

function describe(overview: Overview, withRepository: boolean): string {
  const { running, paused, problems, slots, runners, today, tickets, outcomes, next } = overview;
  const used = describeUsage(today);
  const workers = `${slotsInWords(slots)}, ${slots.wanted} queued.`;
  const state = running ? `Steward is running: ${workers}` : 'Steward is not running. Run: steward start';
  const counts = Object.entries(outcomes ?? {}).flatMap(([outcome, count]) =>
    count ? [`${count} ${outcome}`] : [],
  );
  const spread = runners.length > 1;
  const rows = (listed: readonly TicketSummary[], withRunner = false): string =>
    ticketRows(listed, { withRepository, withRunner });
  return blocks(
    paused ? `${state}\nIt is paused. To go on, run: steward resume` : state,
    used && `Today (UTC): ${used}.`,
    section('Problems', problems.map(({ message }) => `- ${message.replaceAll('\n', '\n  ')}`).join('\n')),
    section('Needs a person', rows(tickets.filter((ticket) => ticket.needsPerson))),
    section(
      'In hand',
      rows(
        tickets.filter((ticket) => !ticket.needsPerson && !ticket.outcome),
        spread,
      ),
    ),
    running && spread ? section('Runners', table(runners.map(runnerRow), terminalWidth() - 2)) : '',
    section(`Ended (${counts.join(', ')})`, rows(tickets.filter((ticket) => ticket.outcome))),
    tickets.length === 0 ? `No ${outcomes ? '' : 'open '}tickets.` : '',
    more(next ?? null),
  );
}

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
