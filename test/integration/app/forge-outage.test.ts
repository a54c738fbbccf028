import assert from 'node:assert/strict';
import { controlApi } from '../../../src/app/turns/serve-runner.ts';
import { remoteControl } from '../../../src/http/runners/client.ts';
import { serveRunners } from '../../../src/http/runners/server.ts';
import { readProblems } from '../../../src/ledger/problems.ts';
import { findTicket } from '../../../src/ledger/tickets.ts';
import { eventually } from '../../support/eventually.ts';
import { rigged } from './rig.ts';

const runnerToken = 'the-token-of-the-runner-north';

describe("a runner's fetch", () => {
  const stage = rigged();

  it('fails as passing while the API, git or the service is down, and not where git refuses for good', async () => {
    const { faults } = stage.github;
    const rig = await stage.start({ settings: { maxWorkers: 0 } });
    const { id } = await rig.request();
    const tokens = new Map([['STEWARD_RUNNER_TOKEN_NORTH', runnerToken]]);
    const service = await serveRunners(rig.control, {
      host: '127.0.0.1',
      port: 0,
      patience: 60_000,
      tokens,
      temporal: { address: 'temporal.invalid:7233', namespace: 'default', taskQueue: 'steward' },
    });
    const address = { name: 'north', service: `http://127.0.0.1:${service.port}` };
    const control = await remoteControl(address, { runnerToken, redact: (text) => text });
    async function failureUnder(fault?) {
      const error = await control.fetchCommits(id, [], 'new').catch((thrown) => thrown);
      fault?.clear();
      return error.name;
    }

    try {
      await control.checkIn({ first: false, maxWorkers: 1, tickets: [] });

      assert.equal(await failureUnder(faults.down()), 'PassingFailure');
      assert.equal(await failureUnder(faults.down({ path: '/info/refs' })), 'PassingFailure');
      assert.equal(await failureUnder(faults.fail({ path: '/info/refs' }, 404, 'Not Found')), 'Error');
    } finally {
      await service.close();
    }
    assert.equal(await failureUnder(), 'PassingFailure');
  });

  it('is a problem from its third failure in a row until it works, since its ticket waits without limit', async () => {
    const rig = await stage.start();
    const { id } = await rig.request();
    const control = controlApi(rig.control);
    const problems = async () =>
      (await readProblems(rig.control.ledger.db)).filter(({ kind }) => kind === 'fetchFailing');
    const fault = stage.github.faults.down({ path: '/info/refs' });

    for (let failures = 0; failures < 3; failures++) {
      assert.deepEqual(await problems(), []);
      await assert.rejects(control.fetchCommits(id, [], 'new'), { name: 'PassingFailure' });
    }
    assert.match((await problems())[0]?.message, /^T-1 cannot fetch its repository, and keeps trying: .+/);

    fault.clear();
    (await control.fetchCommits(id, [], 'new')).bundle?.destroy();
    assert.deepEqual(await problems(), []);
  });

  it("that keeps failing yields its slot to another repository's ticket, and to none of its own", async () => {
    stage.github.addRepository('acme/lib');
    const rig = await stage.start({ settings: { maxWorkers: 1, github: { repositories: ['acme/*'] } } });
    const [broken, sibling] = [await rig.request(), await rig.request()];
    const control = controlApi(rig.app);
    stage.github.faults.down({ path: '/info/refs' });
    async function failToFetch(id, times) {
      for (let count = 0; count < times; count++)
        await assert.rejects(control.fetchCommits(id, [], 'new'), { name: 'PassingFailure' });
    }
    const stages = () => Promise.all([broken.id, sibling.id, 'T-3'].map((id) => rig.stateOf(id)));

    await failToFetch(broken.id, 6);
    assert.equal(await rig.stateOf(broken.id), 'working');

    const issue = await stage.github.in('acme/lib').as('owner').openIssue('@steward-bot fix the docs');
    await eventually(() => rig.settle().then(() => findTicket(rig.db, 'T-3')));
    await issue.expectReply('On it');
    await failToFetch(broken.id, 1);
    assert.deepEqual(await stages(), ['queued', 'queued', 'working']);
    assert.match(await rig.problem('fetchFailing'), /^T-1 /);

    // The whole forge is down, and nothing is gained by swapping back.
    await failToFetch('T-3', 6);
    assert.deepEqual(await stages(), ['queued', 'queued', 'working']);
  });
});
