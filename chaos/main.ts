import { availableParallelism, loadavg } from 'node:os';
import { Command, InvalidArgumentError, Option } from 'commander';
import { Campaign } from './campaign.ts';
import { Dice } from './dice.ts';
import { keepEvidence, printEvidence } from './evidence.ts';
import type { Finding } from './findings.ts';
import { flood } from './flood.ts';
import { outageNames } from './outages/index.ts';
import { runParts, saveReport } from './parts.ts';
import { partOf, shortRun } from './plans.ts';
import { print } from './report.ts';
import { hasOwnMounts, runWithOwnMounts } from './small-disks.ts';
import { World } from './world.ts';

function count(text: string) {
  if (!/^[1-9]\d{0,3}$/.test(text)) throw new InvalidArgumentError('Give a number from 1 to 9999.');
  return Number(text);
}

function range(text: string) {
  const [first, last = first, ...rest] = text.split('-').map(count);
  if (last < first || rest.length > 0) throw new InvalidArgumentError('Give a range such as 1-10.');
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}

const command = new Command('npm run chaos --')
  .description(
    'Kills the built service, its runners, its agents and Temporal, causes outages, restores a backup, and checks what the forge, Slack and the model saw.',
  )
  .option('--seed <seed>', 'decides the requests, the kills and the faults', '1')
  .option('--gitea', 'use a real Gitea in place of the stand-in for GitHub')
  .addOption(
    new Option('--repositories <count>', 'how many share the requests').choices(['1', '2', '3']).default('3'),
  )
  .option('--kills <count>', 'how many a part makes', count, 100)
  .addOption(
    new Option('--outages <names...>', 'those that a part causes')
      .choices([...outageNames, 'none'])
      .default(outageNames, 'all'),
  )
  .addOption(
    new Option('--parts <range>', 'run a part for each of these seeds, such as 1-10, and total their figures')
      .argParser(range)
      .conflicts(['seed', 'short', 'flood', 'withoutLooking']),
  )
  .option('--reports <folder>', 'where parts leave their reports. One that has a report is not run again')
  .option('--side-by-side <count>', 'how many parts run at once', count, 1)
  .addOption(new Option('--short', 'five tickets and eight kills, for CI').conflicts(['kills', 'outages']))
  .option('--without-looking', 'run a copy of the program that sends again without looking, which must fail')
  .addOption(
    new Option('--flood', '12,000 comments during one turn, instead').conflicts([
      'short',
      'withoutLooking',
      'gitea',
      'kills',
      'outages',
    ]),
  )
  .parse();
const flags = command.opts();
const outages = flags.short || flags.flood ? [] : outageNames.filter((name) => flags.outages.includes(name));

if (flags.parts) process.exitCode = await runRange();
else if (outages.some((name) => name.endsWith('disk')) && !hasOwnMounts)
  process.exitCode = runWithOwnMounts();
else process.exitCode = await runOne();

async function runRange() {
  const { parts, reports, sideBySide, kills, repositories, gitea } = flags;
  if (!reports) command.error('error: --parts needs a folder, named with --reports');
  const passedOn = ['--kills', `${kills}`, '--repositories', repositories, '--outages', ...flags.outages];
  const total = await runParts(reports, parts, {
    sideBySide,
    flags: [...passedOn, ...(gitea ? ['--gitea'] : [])],
  });
  print(total);
  return total.findings.length > 0 ? 1 : 0;
}

async function runOne() {
  const { seed } = flags;
  const dice = new Dice(seed, 'kills');
  const plan = flags.short ? shortRun(dice) : partOf(flags.kills, outages, dice);
  const world = new World();
  let hasPassed = false;
  try {
    await world.open({
      forge: flags.gitea ? 'gitea' : 'github',
      repositories: Number(flags.repositories),
      withoutLooking: flags.withoutLooking === true,
      slots: flags.flood ? undefined : plan.slots,
    });
    const played = await (flags.flood
      ? flood(world.stage, world.forge.repositories[0])
      : new Campaign(world, plan, seed).run());
    const left = (await world.stop()).map(({ pid, command }): Finding => {
      return { kind: 'broken', what: `Process ${pid} is left: ${command}` };
    });
    const findings = [...played.findings, ...left];
    const figures = {
      ...played.figures,
      'Processes left': left.length,
      Took: { times: [performance.now()] },
      [`  at a load on ${availableParallelism()} cores of`]: { most: Number(loadavg()[1].toFixed(1)) },
    };
    print({ figures, findings });
    if (flags.reports) await saveReport(flags.reports, seed, { figures, findings });
    hasPassed = findings.length === 0;
    if (!hasPassed) await printEvidence(world, findings);
  } catch (error) {
    console.error(error);
  } finally {
    if (!hasPassed && world.stage.steward) await keepEvidence(world);
    await world.close();
  }
  return hasPassed ? 0 : 1;
}
