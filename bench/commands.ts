import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { failuresBeforePassing } from '../src/domain/receipt.ts';
import { addReply, readReceipt, storeReceipt } from '../src/ledger/receipts.ts';
import { duration, type Figure, median, type Size, times } from './figure.ts';
import { type Served, withBothLedgers } from './scaling.ts';
import { OPEN } from './seeded-ledger.ts';

const MOST = 5;
const program = path.join(import.meta.dirname, '../dist/cli/main.js');

const targeted = ['--help', 'status', 'show TICKET'];
const others = [
  ...['status --all', 'logs TICKET', 'diff TICKET', 'explain TRIGGER', 'triggers', 'decisions', 'audit'],
  ...['batches', 'schedules list', 'memories list', 'stats', 'tokens list', 'policy show', 'prompts show'],
];

interface Timing {
  readonly command: string;
  readonly time: number;
  /** The median of its ratios to the bare Node that ran just before it. */
  readonly ratio: number;
  readonly bare: number;
}

export function measure(size: Size): Promise<Figure[]> {
  return withBothLedgers(size, async ([small, large]) => {
    const unsent = large.tickets / 10;
    await addUnsentReplies(large, unsent);
    const here = ({ filled }: Served) => ({ flags: ['--config', filled.file], env: {} });
    const remote = { flags: [], env: { STEWARD_URL: large.origin, STEWARD_TOKEN: large.token } };
    const [many, few] = size.quick ? [3, 1] : [15, 3];

    const figures: Figure[] = [];
    for (const command of targeted) {
      const [before] = await timeEach(small, here(small), [command], many);
      const [{ time, ratio, bare }] = await timeEach(large, here(large), [command], many);
      figures.push({
        title: `\`${command}\` with ${large.tickets} tickets and ${unsent} unsent replies`,
        measured: `${duration(time)} (${times(ratio)})`,
        baseline: `${duration(bare)} for \`node -e 0\``,
        target: `at most ${MOST}×`,
        met: ratio <= MOST,
        notes: [`With ${small.tickets} tickets, \`${command}\` took ${times(before.ratio)}.`],
      });
    }
    return [
      ...figures,
      slowestOf('other reading commands', await timeEach(large, here(large), others, few)),
      slowestOf(
        'commands with `--server`',
        await timeEach(large, remote, [...targeted.slice(1), ...others], few),
      ),
    ];
  });
}

/** As after a long outage of the forge: each is in a thread of its own, and has failed often enough to be a problem. */
async function addUnsentReplies({ filled, tickets }: Served, count: number): Promise<void> {
  const rows = await filled.db
    .selectFrom('tickets')
    .innerJoin('triggers', 'triggers.id', 'tickets.trigger')
    .select(['tickets.id', 'triggers.thread'])
    .where('tickets.number', '>', tickets - OPEN - count)
    .where('tickets.number', '<=', tickets - OPEN)
    .execute();
  assert.equal(rows.length, count);
  await filled.ledger.transact(async (tx) => {
    for (const { id, thread } of rows) {
      const reply = { kind: 'answer', to: { thread }, text: 'It is in the guide now. '.repeat(20) } as const;
      await addReply(tx, `${id}/unsent`, reply, { ticket: id });
      const failed = { failures: failuresBeforePassing, reason: 'GitHub answered 502.' };
      await storeReceipt(tx, { ...(await readReceipt(tx.db, `${id}/unsent`)), ...failed });
    }
  });
}

async function timeEach(
  { filled, names }: Served,
  { flags, env }: { flags: string[]; env: object },
  commands: readonly string[],
  samples: number,
): Promise<Timing[]> {
  const options = { env: { PATH: process.env.PATH, HOME: filled.directory, ...env }, maxBuffer: 2 ** 28 };
  // A shell keeps the time, since forking this large process would add as much to both as Node takes to start.
  const timing = ['--norc', '-c', 'TIMEFORMAT=%3R; time "$@"', 'bash', process.execPath];
  async function node(...args: string[]): Promise<number> {
    const { stderr } = await promisify(execFile)('bash', [...timing, ...args], options);
    return 1000 * Number(stderr.trim().split('\n').at(-1));
  }
  const timings: Timing[] = [];
  for (const command of commands) {
    const words = command
      .split(' ')
      .map((word) => (/^[A-Z]+$/.test(word) ? names[word.toLowerCase()] : word));
    const pairs: number[][] = [];
    while (pairs.length < samples)
      pairs.push([await node('-e', '0'), await node(program, ...words, ...flags)]);
    timings.push({
      command,
      bare: median(pairs.map(([bare]) => bare)),
      time: median(pairs.map(([, time]) => time)),
      ratio: median(pairs.map(([bare, time]) => time / bare)),
    });
  }
  return timings;
}

function slowestOf(what: string, timings: readonly Timing[]): Figure {
  const [{ command, time, ratio, bare }] = timings.toSorted((a, b) => b.ratio - a.ratio);
  return {
    title: `the slowest of ${timings.length} ${what}`,
    measured: `${duration(time)} (${times(ratio)}) for \`${command}\``,
    baseline: duration(bare),
    notes: [`The ${what}: ${timings.map((one) => `\`${one.command}\` ${times(one.ratio)}`).join(', ')}.`],
  };
}
