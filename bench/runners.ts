import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { eventually } from '../test/support/eventually.ts';
import { deliver } from '../test/support/parts.ts';
import { freePort } from '../test/support/ports.ts';
import type { Stage } from '../test/support/stage.ts';
import { Steward } from '../test/support/steward.ts';
import { stopSharedTemporal } from '../test/support/temporal.ts';
import { duration, type Figure, type Size, timed, times } from './figure.ts';
import { usageOfProcess } from './processes.ts';
import { withStage } from './service.ts';

const names = ['north', 'south', 'west'];
/** Of the throughput that so many runners would have if nothing were shared. */
const LEAST_SHARE = 0.8;

const tokenOf = (name: string): string => `the-token-of-the-runner-${name}`;

/** The server that these variables name, or else a development server that the benchmark starts. */
function givenTemporal() {
  const { BENCH_TEMPORAL_ADDRESS: address, BENCH_TEMPORAL_NAMESPACE: namespace = 'default' } = process.env;
  return address ? { address, namespace } : undefined;
}

export async function measure({ quick }: Size): Promise<Figure[]> {
  const [turnTime, rounds] = quick ? [3000, 1] : [12_000, 3];
  const settings = { maxWorkers: 0, github: { pollInterval: '1s' }, runners: { port: await freePort() } };
  const runners: Steward[] = [];
  const results = await withStage({ settings, embedded: false, temporal: givenTemporal() }, async (stage) => {
    const { steward, agent } = stage;
    for (const name of names) steward.env[`STEWARD_RUNNER_TOKEN_${name.toUpperCase()}`] = tokenOf(name);
    await steward.start();
    agent.onTurn((turn) => sleep(turnTime).then(() => deliver(turn)));
    try {
      const results = [];
      for (const name of names) {
        runners.push(await newRunner(stage, name));
        await runners.at(-1).start('runner');
        results.push(await throughput(stage, runners, rounds * runners.length));
      }
      return results;
    } finally {
      for (const runner of runners) await runner.close();
    }
  }).finally(stopSharedTemporal);

  const ceiling = (count: number): number => (count * 60_000) / turnTime;
  return results.map(({ rate, cpu }, index) => {
    const [count, gain] = [index + 1, rate / results[0].rate];
    return {
      title: `${count} ${count === 1 ? 'runner' : 'runners'} of one slot, with turns of ${turnTime / 1000} s`,
      measured: `${rate.toFixed(1)} tickets a minute (${times(gain)})`,
      baseline: `${ceiling(count).toFixed(0)} if only the turns took time`,
      ...(count > 1 && {
        target: `at least ${times(LEAST_SHARE * count)}`,
        met: gain >= LEAST_SHARE * count,
      }),
      notes: [`With ${count}, a ticket took ${duration(cpu)} of the service's processor time.`],
    };
  });
}

function newRunner({ steward: { settings } }: Stage, name: string): Promise<Steward> {
  const runner = { name, service: `http://127.0.0.1:${settings.runners.port}` };
  return Steward.create(
    { runner, maxWorkers: 1, agent: settings.agent },
    { STEWARD_RUNNER_TOKEN: tokenOf(name) },
  );
}

/** From the first request to the last result. */
async function throughput({ github, agent, steward }: Stage, runners: readonly Steward[], tickets: number) {
  const [pulls, turns, before] = [github.pulls().length, agent.turns.length, usageOfProcess(steward.pid)];
  const elapsed = await timed(async () => {
    for (let left = tickets; left > 0; left--) await github.as('owner').openIssue('@steward-bot add a note');
    const answered = (): boolean => github.issues().every((issue) => issue.replies().length >= 2);
    await eventually(answered, { what: 'every result', timeout: 240_000 });
  });
  assert.equal(github.pulls().length - pulls, tickets);
  for (const { dir } of runners) assert.ok(agent.turns.slice(turns).some(({ cwd }) => cwd.startsWith(dir)));
  return {
    rate: tickets / (elapsed / 60_000),
    cpu: (usageOfProcess(steward.pid).cpu - before.cpu) / tickets,
  };
}
