import { writeFile } from 'node:fs/promises';
import { availableParallelism, loadavg, tmpdir } from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command, Option } from 'commander';
import { processesOf } from '../test/support/processes.ts';
import { Stage } from '../test/support/stage.ts';
import { Campaign } from './campaign.ts';
import { settleTime } from './faults.ts';
import type { Finding } from './findings.ts';
import { flood } from './flood.ts';
import { full, short } from './plans.ts';
import { copyProgram } from './program.ts';
import { print, seconds } from './report.ts';

const flags = new Command('npm run chaos --')
  .description(
    'Kills the built service, its agent and Temporal, restores a backup, and checks what GitHub shows afterwards.',
  )
  .option('--seed <seed>', 'decides the requests, the kills and the faults', '1')
  .option('--short', 'five tickets and seven kills, for CI')
  .option('--without-looking', 'run a copy of the program that sends again without looking, which must fail')
  .addOption(
    new Option('--flood', '12,000 comments during one turn, instead').conflicts(['short', 'withoutLooking']),
  )
  .parse()
  .opts();

const startedAt = Date.now();
const program = await copyProgram({ withoutLooking: flags.withoutLooking === true });
const stage = new Stage();
try {
  await stage.open({
    embedded: true,
    settings: {
      github: { pollInterval: '1s', settleTime: `${settleTime}ms` },
      // The flood's worker reads nothing and says nothing, and its turn must last.
      budgets: flags.flood ? { steering: '1h', silence: '1h' } : {},
    },
    prepare: ({ steward }) => (steward.program = program.main),
  });
  const { steward } = stage;
  const report = await (flags.flood
    ? flood(stage)
    : new Campaign(stage, flags.short ? short : full, flags.seed).run());

  await Promise.race([steward.stop(), sleep(60_000, undefined, { ref: false })]);
  const left = processesOf(steward).map(({ pid, command }): Finding => {
    return { kind: 'broken', what: `Process ${pid} is left: ${command}` };
  });
  const findings = [...report.findings, ...left];
  const figures = {
    ...report.figures,
    'Processes left': left.length,
    Took: `${seconds(Date.now() - startedAt)}, at a load of ${loadavg()[1].toFixed(1)} on ${availableParallelism()} cores`,
  };
  print({ figures: flags.flood ? figures : { Seed: flags.seed, ...figures }, findings });
  if (findings.length > 0) process.exitCode = 1;
} catch (error) {
  console.error(error);
  process.exitCode = 1;
} finally {
  if (process.exitCode && stage.steward) {
    const log = path.join(tmpdir(), `steward-chaos-${process.pid}.log`);
    await writeFile(log, stage.steward.output);
    console.log(`\nThe service's log is in ${log}`);
  }
  await stage.close();
  await program.remove();
}
