import assert from 'node:assert/strict';
import { queryScheduleRuns } from '../../src/app/queries/schedules.ts';
import { statePaths } from '../../src/config/state-paths.ts';
import { eventually } from '../support/eventually.ts';
import { accept, deliver, report } from '../support/parts.ts';
import { lastNewYear, makeSchedulesDue } from '../support/schedules.ts';
import { staged } from '../support/stage.ts';

describe('a schedule on the built program', () => {
  const schedules = [{ id: 'deps', cron: '@yearly', instruction: 'Update the dependencies.' }];
  const stage = staged({ settings: { schedules } });
  const handle = async () => (await stage.temporal()).schedule.getHandle('steward-deps');
  const described = async () => (await handle()).describe();

  it('fires exactly once when the service is killed before its time, and again as it fires', async () => {
    const { steward, agent, github } = stage;
    await eventually(described, { what: 'the Temporal Schedule' });
    await steward.stop('SIGKILL');
    // New Year comes, for the ledger and for Temporal, whose run waits for a worker.
    makeSchedulesDue(statePaths(steward.stateDir).ledger);
    await (
      await handle()
    ).backfill({ start: new Date(lastNewYear - 1000), end: new Date(lastNewYear + 1000) });
    const { action } = await eventually(async () => (await described()).info.recentActions[0]);

    // That run and the service's own catching up now both come to the same time.
    const killed = new Promise((resolve) => agent.onEval(() => resolve(steward.stop('SIGKILL'))));
    await steward.start().catch(() => undefined);
    await killed;
    agent.onEval(accept);
    await steward.start();

    await deliver(await agent.nextTurn({ timeout: 120_000 }));
    const pull = await github.expectPullRequest();
    await steward.expectTicket('T-1', { stage: 'review' });
    const run = (await stage.temporal()).workflow.getHandle(action.workflow.workflowId);
    assert.match(await run.result(), /^(Fired as .*-01-01T00:00:00Z|Nothing is due)/);
    const [{ lastRun, nextRun }] = await steward.json('schedules', 'list');
    assert.deepEqual(
      [Date.parse(lastRun.time), lastRun.by, lastRun.outcome, lastRun.ticket, lastRun.pullRequest],
      [lastNewYear, null, 'delivered', 'T-1', pull.url],
    );
    assert.equal(Date.parse(nextRun), (await described()).info.nextActionTimes[0].getTime());
    assert.equal((await queryScheduleRuns(await steward.db(), 'deps', undefined)).length, 1);
    assert.equal(github.pulls().length, 1);
  });

  it('runs when the operator asks, and goes when it is taken out of the settings', async () => {
    const { steward, agent } = stage;
    assert.match(await steward.run('schedules', 'run', 'Deps'), /^Fired deps/);
    await report(await agent.nextTurn(), 'ready', { summary: 'All is up to date.' });
    await steward.expectTicket('T-1', { stage: 'review' });
    assert.match(
      await steward.run('schedules', 'show', 'deps'),
      /user:\S+ +unchanged \(T-1\) +All is up to date/,
    );

    await steward.configure({ schedules: [] });
    await eventually(
      () =>
        described().then(
          () => false,
          () => true,
        ),
      { what: 'the Temporal Schedule to go' },
    );
    assert.match((await steward.cli('schedules', 'run', 'deps')).stderr, /There is no schedule "deps"/);
  });
});
