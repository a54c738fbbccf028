import { CompiledQuery } from 'kysely';
import { queryChain, queryStatus } from '../src/app/queries/index.ts';
import { readTicketReceipts, storeReceipt } from '../src/ledger/receipts.ts';
import type { Db } from '../src/ledger/database.ts';
import { FilledLedger } from '../test/unit/app/filled-ledger.ts';
import { duration, type Figure, median, type Size, timed, times } from './figure.ts';

const FEW = 100;
const OPEN = 10;
const SAMPLES = 300;

/**
 * An entry for each source, runner, model that is down, allowed login, current problem or failing reply, however many
 * tickets there have been. `json_each` is no table, but a list that the query was given.
 */
const STAY_SMALL =
  /^SCAN (json_each|sources|runners|outages|logins|problems|repositories|schedules|receipts USING (COVERING )?INDEX receipts_failing)\b/;

const views: Record<string, (db: Db, filled: FilledLedger) => Promise<unknown>> = {
  ticket: (db) => queryChain(db, `T-${FEW / 2}`),
  status: (db, { settings }) => queryStatus(db, settings),
};

export async function measure({ quick }: Size): Promise<Figure> {
  const many = quick ? 300 : 10_000;
  const ledgers = [await fill(FEW), await fill(many)];
  try {
    const results = [];
    for (const [name, view] of Object.entries(views)) {
      const queries = await Promise.all(ledgers.map((filled) => queriesOf(filled, view)));
      const samples: number[][] = [[], []];
      for (let sample = 0; sample < SAMPLES; sample++) {
        for (const [index, { db }] of ledgers.entries())
          samples[index].push(
            await timed(() => Promise.all(queries[index].map((one) => db.executeQuery(one)))),
          );
      }
      const [few, most] = samples.map(median);
      results.push({ name, few, most, scans: await scansIn(ledgers[1].db, queries[1]) });
    }

    const scans = results.flatMap((result) => result.scans);
    return {
      title: `the ledger's queries with ${many} ended tickets`,
      measured: results
        .map(({ name, few, most }) => `${name} ${duration(most)} (${times(most / few)})`)
        .join(', '),
      baseline: `${results.map(({ few }) => duration(few)).join(' and ')} with ${FEW}`,
      target: 'at most 2×, no table scan',
      met: results.every(({ few, most }) => most <= 2 * few) && scans.every((scan) => STAY_SMALL.test(scan)),
      notes: [`Scans in the query plans: ${scans.join(', ') || 'none'}.`],
    };
  } finally {
    for (const filled of ledgers) await filled.close();
  }
}

async function fill(ended: number): Promise<FilledLedger> {
  const filled = await FilledLedger.open();
  for (let issue = 1; issue <= ended; issue++) await sendReplies(filled, await completed(filled, issue));
  for (let issue = ended + 1; issue <= ended + OPEN; issue++)
    await filled.deliver((await filled.ticket(issue)).id, issue + OPEN);
  return filled;
}

async function completed(filled: FilledLedger, issue: number): Promise<string> {
  const { id } = await filled.ticket(issue);
  await filled.complete(id);
  return id;
}

function sendReplies({ ledger }: FilledLedger, ticket: string): Promise<void> {
  return ledger.transact(async (tx) => {
    for (const receipt of await readTicketReceipts(tx.db, ticket))
      await storeReceipt(tx, { ...receipt, state: 'sent' });
  });
}

/** Only these are timed: `status` also reads the settings file, whose fixed cost would flatter the ratio. */
async function queriesOf(filled: FilledLedger, view: (typeof views)[string]): Promise<CompiledQuery[]> {
  const queries: CompiledQuery[] = [];
  const recording = filled.db.withPlugin({
    transformQuery({ node, queryId }) {
      queries.push(filled.db.getExecutor().compileQuery(node, queryId));
      return node;
    },
    transformResult: async ({ result }) => result,
  });
  await view(recording, filled);
  return queries;
}

async function scansIn(db: Db, queries: readonly CompiledQuery[]): Promise<string[]> {
  const steps: string[] = [];
  for (const { sql, parameters } of queries) {
    const plan = CompiledQuery.raw(`explain query plan ${sql}`, [...parameters]);
    steps.push(...(await db.executeQuery<{ detail: string }>(plan)).rows.map(({ detail }) => detail));
  }
  return [...new Set(steps.filter((step) => step.startsWith('SCAN ')))];
}
