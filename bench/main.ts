import { availableParallelism, cpus, loadavg, totalmem } from 'node:os';
import { Argument, Command } from 'commander';
import type { Figure, Size } from './figure.ts';

const names = [
  'request',
  'review',
  'acknowledgement',
  'progress',
  'gateway',
  'eyes',
  'burst',
  'batch',
  'idle',
  'rest',
  'noticing',
  'organisation',
  'ledger',
  'stats',
  'audit',
  'api',
  'pages',
  'streams',
  'memory',
  'notes',
  'clone',
  'dependencies',
  'large-repository',
  'commands',
  'long-thread',
  'long-chat',
  'large-diff',
  'large-log',
  'runners',
];

const command = new Command('npm run bench --')
  .description('Measures the built program against the stand-ins, and prints a Markdown table.')
  .addArgument(new Argument('[rows...]', 'the rows to measure; all by default').choices(names))
  .option('--quick', 'use small sizes, to try the benchmark itself', false)
  .parse();
const size = command.opts<Size>();
const load = loadavg()[0].toFixed(1);

const rows: string[] = [];
const notes: string[] = [];
for (const name of command.args.length > 0 ? command.args : names) {
  console.error(`Measuring ${name}…`);
  const { measure }: { measure(size: Size): Promise<Figure | Figure[]> } = await import(`./${name}.ts`);
  const start = Date.now();
  try {
    const figures = [await measure(size)].flat();
    for (const { title, measured, baseline = '', target = '', met } of figures) {
      const result = met === undefined ? '' : met ? 'met' : 'missed';
      rows.push(`| \`${name}\`: ${title} | ${measured} | ${baseline} | ${target} | ${result} |`);
      console.error(`  ${rows.at(-1)}`);
    }
    const said = figures.flatMap((figure) => figure.notes ?? []).join(' ');
    notes.push(`- \`${name}\` ran for ${Math.round((Date.now() - start) / 1000)} s. ${said}`);
    console.error(`  ${notes.at(-1)}`);
  } catch (error) {
    console.error(error);
    rows.push(`| \`${name}\` | | | | failed to run |`);
    process.exitCode = 1;
  }
}

console.log(
  [
    '| Figure | Steward | Baseline | Target | Result |',
    '| --- | --- | --- | --- | --- |',
    ...rows,
    '',
    ...notes,
    '',
    `${availableParallelism()} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, ` +
      `Node ${process.versions.node}, load ${load} at the start.${size.quick ? ' Quick sizes.' : ''}`,
  ].join('\n'),
);
