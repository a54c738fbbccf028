import { sql } from 'kysely';
import { auditExport } from '../src/app/queries/audit-export.ts';
import { auditTrail } from '../src/app/queries/audit.ts';
import { FilledLedger } from '../test/unit/app/filled-ledger.ts';
import { duration, type Figure, median, type Size, timed, times } from './figure.ts';

/** Enough for each filter to fill a page. */
const FEW = 5000;
const SAMPLES = 40;

const repositories = Array.from({ length: 10 }, (_, index) => `github:${index}`);
const views = {
  all: [{}],
  who: [{ who: 'github:person7' }],
  action: [{ action: 'prompt' }],
  way: [{ way: 'api' }],
  ticket: [{ ticket: 'T-1', action: 'stop' }],
  repositories: [{}, repositories],
  period: [{ since: '2026-01-01', until: '2026-01-01' }],
  nobody: [{ who: 'nobody', action: 'stop' }],
};

export async function measure({ quick }: Size): Promise<Figure> {
  const many = quick ? 20_000 : 300_000;
  const ledgers = [await fill(FEW), await fill(many)];
  try {
    const results = [];
    for (const [name, [filter, keys]] of Object.entries(views)) {
      const samples: number[][] = [[], []];
      for (let sample = 0; sample < SAMPLES; sample++) {
        for (const [index, { db }] of ledgers.entries())
          samples[index].push(await timed(() => auditTrail(db, { limit: 50 }, filter, keys)));
      }
      const [few, most] = samples.map(median);
      results.push({ name, few, most });
    }
    let bytes = 0;
    const exporting = await timed(async () => {
      const read = (before) => auditTrail(ledgers[1].db, { limit: 1000, before }, {});
      for await (const piece of await auditExport('csv', read)) bytes += piece.length;
    });
    const worst = results.toSorted((a, b) => b.most / b.few - a.most / a.few)[0];
    return {
      title: `a page of the audit trail with ${many} entries, by the filter that slows most`,
      measured: `${worst.name} ${duration(worst.most)} (${times(worst.most / worst.few)})`,
      baseline: `${duration(worst.few)} with ${FEW}`,
      target: 'at most 2×',
      met: worst.most <= 2 * worst.few,
      notes: [
        `${results.map(({ name, most }) => `${name} ${duration(most)}`).join(', ')}.`,
        `All of it as CSV, ${Math.round(bytes / 1e6)} MB, took ${duration(exporting)}.`,
      ],
    };
  } finally {
    for (const filled of ledgers) await filled.close();
  }
}

async function fill(entries: number): Promise<FilledLedger> {
  const filled = await FilledLedger.open();
  await filled.ticket(1);
  await sql`
    with recursive numbers (n) as (select 0 union all select n + 1 from numbers where n < ${entries - 1})
    insert into audit (at, who, way, action, ticket, repository, detail)
    select ${Date.parse('2026-01-01')} + n * 60000, 'github:person' || (n % 53), iif(n % 11, 'thread', 'api'),
      json_array('ask', 'stop', 'approve', 'prompt.save', 'prompt.reset') ->> (n % 5), 'T-' || (1 + n / 3),
      'github:' || (n % 100), 'Please fix the install guide, which still names the old command.'
    from numbers`.execute(filled.db);
  return filled;
}
