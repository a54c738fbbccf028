import assert from 'node:assert/strict';
import { dayOf } from '../src/domain/stats/days.ts';
import { oneDuration } from '../src/domain/stats/durations.ts';
import { emptyTally, type TicketStats } from '../src/domain/stats/tally.ts';
import { inTransaction } from '../src/ledger/database.ts';
import { catchUpStats, changeTotals } from '../src/ledger/stats.ts';
import { steward } from '../test/e2e/cli/steward.ts';
import { FilledLedger } from '../test/unit/app/filled-ledger.ts';
import { duration, type Figure, median, type Size, timed } from './figure.ts';
import { REPOSITORIES, seededLedger } from './seeded-ledger.ts';

const DAYS = 730;
const SAMPLES = 5;
/** Whole tickets, which show what counting one costs. */
const WHOLE = 100;

const views = {
  'all time': ['--since', 'all'],
  'all time, 11 repositories': ['--since', 'all', '--repository', 'acme/lib-1*'],
  '60 days, 99 repositories': ['--since', '60d', '--repository', 'acme/lib-*'],
  'all time, 99 repositories': ['--since', 'all', '--repository', 'acme/lib-*'],
  '30 days': [],
};

export async function measure({ quick }: Size): Promise<Figure[]> {
  const many = quick ? 2000 : 100_000;
  return [await onWholeTickets(many), await onVariedTotals(many)];
}

/** Every row of every ticket is there, so a read that grew with them would show. */
async function onWholeTickets(many: number): Promise<Figure> {
  const filled = await seededLedger(many);
  try {
    return await slowestView(filled, many, `${many} tickets in ${REPOSITORIES} repositories`);
  } finally {
    await filled.close();
  }
}

/** The seeded tickets are all alike. These differ in model, revision and times, so their totals are many and large. */
async function onVariedTotals(many: number): Promise<Figure> {
  const filled = await FilledLedger.open();
  try {
    const empty = await timeOf(filled, [], 0);
    for (let issue = 1; issue <= WHOLE; issue++)
      await filled.deliver((await filled.ticket(issue)).id, issue + WHOLE);
    const counting = await timed(() => catchUpStats(filled.db));
    for (let index = 1; index < REPOSITORIES; index++)
      await filled.repository(`github:${index + 1}`, `acme/lib-${index}`);
    const tickets = Array.from({ length: many - WHOLE }, (_, index) => ticketAt(index, index / many));
    await inTransaction(filled.db, (db) => changeTotals(db, tickets, []));

    const figure = await slowestView(filled, many, 'the totals of as many, with 3 models and 20 revisions');
    return {
      ...figure,
      baseline: `${duration(empty)} with no ticket`,
      notes: [...figure.notes, `Adding a whole ticket to the totals took ${duration(counting / WHOLE)}.`],
    };
  } finally {
    await filled.close();
  }
}

async function slowestView(filled: FilledLedger, many: number, over: string): Promise<Figure> {
  const results = [];
  for (const [name, flags] of Object.entries(views))
    results.push({ name, time: await timeOf(filled, flags, name === 'all time' ? many : undefined) });
  const [worst] = results.toSorted((a, b) => b.time - a.time);
  return {
    title: `\`steward stats\` over ${over}, in the slowest of ${results.length} views`,
    measured: duration(worst.time),
    target: 'under 1 s',
    met: worst.time < 1000,
    notes: [`${results.map(({ name, time }) => `${name}: ${duration(time)}`).join('; ')}.`],
  };
}

async function timeOf({ file }: FilledLedger, flags: string[], requests?: number): Promise<number> {
  const samples: number[] = [];
  for (let sample = 0; sample < SAMPLES; sample++) {
    const running = steward(file, ['stats', '--json', ...flags]);
    samples.push(await timed(() => running));
    const { status, stdout, stderr } = await running;
    assert.equal(status, 0, stderr);
    if (requests !== undefined) assert.equal(JSON.parse(stdout).requests, requests);
  }
  return median(samples);
}

/** `age` runs from 0 to 1 over two years, in which the prompts are revised 20 times. Three models work side by side. */
function ticketAt(index: number, age: number): TicketStats {
  const merged = Number(index % 7 < 5);
  const cost = 1e4 * (1 + (index % 97));
  const spread = (prime: number): number => 1.1 ** ((index * prime) % 59);
  const repository = index % REPOSITORIES;
  return {
    day: dayOf(Date.now()) - Math.floor(age * DAYS),
    repository: repository === 0 ? 'github' : `github:${repository + 1}`,
    models: [['small', 'medium', 'large'][index % 3]],
    revision: Math.floor(20 * (1 - age)),
    tally: {
      ...emptyTally(),
      ...{ requests: 1, pullRequests: 1, merged, closed: 1 - merged, reviewRounds: merged * (index % 4) },
      ...{ cost, pricedCost: cost, pricedMerged: merged },
      toAcknowledgement: oneDuration(1000 * spread(7)),
      toPullRequest: oneDuration(60_000 * spread(11)),
      toMerge: oneDuration(merged ? 3_600_000 * spread(13) : undefined),
    },
  };
}
