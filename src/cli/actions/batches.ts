import * as operations from '../../app/operations/batches.ts';
import type { BatchDetail, BatchMember, BatchPreview } from '../../app/queries/batches.ts';
import { Refusal } from '../../app/queries/refusal.ts';
import { describeCounts, describeRetry, describeSpending, memberWords } from '../../domain/batch-words.ts';
import { inDollars } from '../../domain/usage.ts';
import type { BatchFlags } from '../batch-flags.ts';
import { callOnce, withSteward } from '../call.ts';
import type { Flags, ListFlags } from '../commands/options.ts';
import { blocks, fields, indented, localTime, section, table } from '../layout.ts';
import { printPages } from '../print-pages.ts';
import { confirm, hasTerminal } from '../questions.ts';
import { print, printDone, printJson, printRecord, warn } from '../terminal.ts';

export function startBatch(flags: BatchFlags, pattern: string, text: string): Promise<void> {
  return withSteward(flags, async (call) => {
    const { yes, json, budget } = flags;
    const preview = await call(operations.previewBatch, { pattern });
    (json ? warn : print)(`${describePreview(preview, budget)}\n`);
    if (!yes && !hasTerminal())
      throw new Refusal(
        'invalid',
        'Nothing was started, since there is no terminal to ask in. Add --yes to start it.',
      );
    if (!yes && !(await confirm('Start it?'))) return print('Nothing was started.');

    const { repositories } = preview;
    const done = await call(operations.startBatch, { pattern, text, repositories, budget });
    if (json) printJson(await call(operations.showBatch, { batch: done.batch }));
    else printDone(done, `Started ${done.batch}. Follow it with: steward show ${done.batch}`);
  });
}

function describePreview({ repositories, archived, budget: usual }: BatchPreview, budget = usual): string {
  const count = `${repositories.length} ${repositories.length === 1 ? 'repository' : 'repositories'}`;
  return blocks(
    section(
      `This makes a ticket in ${count}, for at most ${inDollars(budget)} in all:`,
      repositories.join('\n'),
    ),
    section('These are archived, and left out:', archived.join('\n')),
  );
}

export async function showBatch(flags: Flags, batch: string): Promise<void> {
  printRecord(flags, await callOnce(flags, operations.showBatch, { batch }), describe);
}

function describe(batch: BatchDetail): string {
  return blocks(
    table([[batch.id, batch.title]]),
    fields({
      State: batch.state,
      'Waits for': batch.waitingFor,
      Repositories: `${batch.size} of ${batch.pattern}: ${describeCounts(batch.counts)}`,
      Cost: describeSpending(batch),
      Started: localTime(batch.openedAt),
    }),
    batch.request === batch.title ? '' : section('Request', batch.request),
    memberRows(batch.members),
  );
}

/** Nothing is cut, since part of a name, a URL or a reason is of no use. */
function memberRows(members: readonly BatchMember[]): string {
  const rows = members.map(({ repository, state, ticket, pullRequest }) => [
    repository,
    memberWords[state],
    ticket ?? '',
    pullRequest ?? '',
  ]);
  const [head, ...lines] = table(
    [['REPOSITORY', 'OUTCOME', 'TICKET', 'PULL REQUEST'], ...rows],
    Infinity,
  ).split('\n');
  return [
    head,
    ...members.flatMap(({ detail }, index) => [lines[index], ...(detail ? [indented(detail)] : [])]),
  ].join('\n');
}

export function listBatches(flags: ListFlags): Promise<void> {
  return printPages(
    flags,
    (call, page) => call(operations.listBatches, { repository: flags.repository, ...page }),
    {
      none: 'No batches. Start one with: steward ask --repository "OWNER/*" TEXT',
      head: ['BATCH', 'STATE', 'STARTED', 'REPOSITORIES', 'REQUEST'],
      row: ({ id, state, openedAt, counts, title }) => [
        id,
        state,
        localTime(openedAt),
        describeCounts(counts),
        title,
      ],
    },
  );
}

export async function stopBatch(flags: Flags, batch: string): Promise<void> {
  const done = await callOnce(flags, operations.stopBatch, { batch });
  print(`Stopped ${done.batch}. Its branches and pull requests stay.`);
}

export async function retryBatch(flags: BatchFlags, batch: string, note: string): Promise<void> {
  const done = await callOnce(flags, operations.retryBatch, { batch, note, budget: flags.budget });
  printDone(done, describeRetry(done.batch, done.retried, flags.budget));
}
