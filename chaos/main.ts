import { availableParallelism, loadavg } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { Command, Option } from 'commander';
import { startTestForge } from '../test/support/forges.ts';
import { processesOf } from '../test/support/processes.ts';
import { startSlack } from '../test/support/slack/index.ts';
import { Stage } from '../test/support/stage.ts';
import { Campaign } from './campaign.ts';
import { keepEvidence, printEvidence } from './evidence.ts';
import { settleTime } from './faults.ts';
import type { Finding } from './findings.ts';
import { flood } from './flood.ts';
import { label } from './labels.ts';
import { full, short } from './plans.ts';
import { copyProgram } from './program.ts';
import { print, seconds } from './report.ts';
import { scheduleOn } from './schedules.ts';
import { allowedOnSlack, setUpSlack } from './slack.ts';

const flags = new Command('npm run chaos --')
  .description(
    'Kills the built service, its agent and Temporal, restores a backup, and checks what the forge and Slack show afterwards.',
  )
  .option('--seed <seed>', 'decides the requests, the kills and the faults', '1')
  .option('--gitea', 'use a real Gitea in place of the stand-in for GitHub')
  .addOption(
    new Option('--repositories <count>', 'how many share the requests').choices(['1', '2', '3']).default('3'),
  )
  .option('--short', 'five tickets and seven kills, for CI')
  .option('--without-looking', 'run a copy of the program that sends again without looking, which must fail')
  .addOption(
    new Option('--flood', '12,000 comments during one turn, instead').conflicts([
      'short',
      'withoutLooking',
      'gitea',
    ]),
  )
  .parse()
  .opts();

const startedAt = Date.now();
const program = await copyProgram({ withoutLooking: flags.withoutLooking === true });
const forge = await startTestForge(flags.gitea ? 'gitea' : 'github', Number(flags.repositories));
const slack = await startSlack();
const stage = new Stage();
try {
  await stage.open({
    embedded: true,
    thrifty: flags.short === true,
    settings: {
      github: undefined,
      [forge.section]: {
        ...forge.settings,
        ...{ pollInterval: '1s', writeInterval: '0s', settleTime: `${settleTime}ms`, requestTimeout: '5s' },
      },
      schedules: flags.flood ? [] : [scheduleOn(forge.repositories[0])],
      slack: setUpSlack(slack, forge),
      policy: { allow: ['owner', 'writer', ...allowedOnSlack], labels: [label] },
      // The flood's worker reads nothing and says nothing, and its turn must last.
      budgets: flags.flood ? { steering: '1h', silence: '1h' } : {},
    },
    prepare({ steward }) {
      steward.program = program.main;
      delete steward.env.GITHUB_TOKEN;
      Object.assign(steward.env, forge.env, slack.env);
    },
  });
  const { steward } = stage;
  const report = await (flags.flood
    ? flood(stage, forge.repositories[0])
    : new Campaign(stage, forge, slack, flags.short ? short : full, flags.seed).run());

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
  if (findings.length > 0) {
    process.exitCode = 1;
    await printEvidence(steward, forge, findings);
  }
} catch (error) {
  console.error(error);
  process.exitCode = 1;
} finally {
  if (process.exitCode && stage.steward) await keepEvidence(stage, forge);
  await stage.close();
  await forge.close();
  await slack.close();
  await program.remove();
}
