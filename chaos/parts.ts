// A long campaign is run in parts, each a process of its own with a seed of its own, which leave their reports in one folder.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { mkdir, open, readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import pLimit from 'p-limit';
import { note, type Report, totalOf } from './report.ts';

const reportOf = (folder: string, seed: number | string) => path.join(folder, `${seed}.json`);

export async function saveReport(folder: string, seed: string, { figures, findings }: Report) {
  const plain = findings.map(({ kind, what }) => ({ kind, what: `Seed ${seed}: ${what}` }));
  await mkdir(folder, { recursive: true });
  await writeFile(reportOf(folder, seed), JSON.stringify({ figures, findings: plain }));
}

/** Runs those of the seeds that have no report yet, and gives the total of all reports in the folder. */
export async function runParts(
  folder: string,
  seeds: readonly number[],
  { sideBySide, flags }: { sideBySide: number; flags: readonly string[] },
): Promise<Report> {
  const lacksReport = (seed: number) => !existsSync(reportOf(folder, seed));
  const logOf = (seed: number) => path.join(folder, `${seed}.log`);
  async function run(seed: number) {
    const log = await open(logOf(seed), 'w');
    const part = [process.argv[1], ...flags, '--seed', `${seed}`, '--reports', folder];
    note(`Part ${seed} began, and writes to ${logOf(seed)}`);
    const child = spawn(process.execPath, [...process.execArgv, ...part], {
      stdio: ['ignore', log.fd, log.fd],
    });
    const [code] = await once(child, 'exit').finally(() => log.close());
    note(`Part ${seed} ${code === 0 ? 'passed' : 'failed'}.`);
  }
  await mkdir(folder, { recursive: true });
  const limit = pLimit(sideBySide);
  await Promise.all(seeds.filter(lacksReport).map((seed) => limit(run, seed)));

  const names = (await readdir(folder)).filter((name) => name.endsWith('.json'));
  const reports = names
    .sort(new Intl.Collator('en', { numeric: true }).compare)
    .map(async (name): Promise<Report> => JSON.parse(await readFile(path.join(folder, name), 'utf8')));
  const missing = seeds.filter(lacksReport).map((seed) => `Part ${seed} left no report. See ${logOf(seed)}`);
  return totalOf([
    { figures: { Parts: names.length }, findings: missing.map((what) => ({ kind: 'broken', what })) },
    ...(await Promise.all(reports)),
  ]);
}
