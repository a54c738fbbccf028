import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { eventually } from '../support/eventually.ts';
import { startScriptedModel } from '../support/model/index.ts';
import { acceptance } from '../support/parts.ts';
import { freePort } from '../support/ports.ts';
import { agentsOf } from '../support/processes.ts';
import { needsSandbox } from '../support/sandbox.ts';
import { staged } from '../support/stage.ts';
import { Steward } from '../support/steward.ts';

const runnerToken = 'the-token-of-the-runner-north';

describe('a model behind the gateway', () => {
  let model;
  before(async () => (model = await startScriptedModel()));
  /** Two dollars an answer, so that a cap is soon reached. */
  const price = { input: 2000, output: 0, cacheRead: 0, cacheWrite: 0 };
  const stage = staged({
    settings: { temporal: { sweepInterval: '300ms' }, budgets: { retryDelay: '2s', ticketCost: 999 } },
    async prepare({ steward }) {
      steward.env.STEWARD_RUNNER_TOKEN_NORTH = runnerToken;
      const agent = { ...model.settings, price, command: undefined, mounts: [] };
      await steward.configure({ agent, runners: { port: await freePort() } });
    },
  });
  after(() => model.close());

  it('is waited for while it is down, also across a restart, is cut off at the cap, and never sees the GitHub token', async () => {
    const { github, steward } = stage;
    const patience = { timeout: 120_000 };
    const down = [{ fail: 503, message: 'Down for repairs' }];
    model.play({ router: down });

    const issue = await github.as('owner').openIssue("@steward-bot change 'instal' to 'install'");

    assert.match((await steward.expectProblem('modelDown')).message, /router.*next try.*Down for repairs/);
    await steward.stop();
    model.play({ router: [{ tool: 'decide', input: acceptance }], worker: down });
    await steward.start();
    await issue.expectReply(/On it/, patience);
    assert.ok(model.requests[0].bytes < 8000, 'The router is not direct');
    await steward.expectTicket(issue, { stage: 'queued', turns: 0, runner: 'local' }, patience);

    await steward.configure({ budgets: { ticketCost: 12 } });
    // The new version shows that the running service has read the file.
    await steward.changePolicy({ allow: ['owner'] });
    const commit = "sed -i 's/instal /install /' docs/install.md && git commit -qam 'Fix a typo'";
    model.play({ worker: [{ shell: commit }, ...Array(99).fill({ shell: 'true' })] });

    await issue.expectReply(
      /is blocked. Reply here[^]*has cost \$1[24]\.00[^]*budgets\.ticketCost/,
      patience,
    );
    assert.deepEqual((await steward.status()).problems, []);
    const report = { tool: 'report', input: { state: 'ready', summary: 'Fixed the typo.' } };
    model.play({ worker: [{ shell: 'env; git config --list' }, report] });
    const other = await github.as('owner').openIssue('@steward-bot remember: Keep commits small.');
    await other.expectReply('Noted as M-1');
    await github.as('owner').comment(issue, '@steward-bot retry');
    await issue.expectReply('Retrying');

    const pull = await github.expectPullRequest(patience);
    await issue.expectReply(/Opened[^]*Fixed the typo/);
    await steward.expectTicket(issue, { stage: 'review' });
    assert.match(github.file(pull.head(), 'docs/install.md'), /To install the tool/);
    assert.ok(model.received.at(-1).body.includes('git commit -qam'), 'The session was not kept');
    assert.match(model.received.at(-1).body, /Standing notes.*Keep commits small/);
    const { text } = model.requests.at(-1);
    assert.match(text, /^PATH=/m);
    assert.ok(!text.includes(steward.env.GITHUB_TOKEN));
    await steward.waitFor(async () => (await steward.json('status')).today.cost === 2 * model.bills.length, {
      what: "the day's cost to be what the provider billed",
    });

    model.play({ router: () => [{ tool: 'decide', input: { decision: 'ignore', reason: 'No.' } }] });
    const { changes, cost } = await steward.json('eval', '--past', '--limit', '1');
    assert.deepEqual(
      [cost, changes.map(({ url, expected, decided }) => [url, expected[0].decision, decided.decision])],
      [2, [[issue.url, 'accept', 'ignore']]],
    );
  });

  it('is not called by warm agents, which leave nothing behind when the service is killed', async function () {
    needsSandbox(this);
    const { steward } = stage;
    const asked = model.received.length;
    const kept = () => ['T-1', 'T-2'].filter((id) => existsSync(join(steward.stateDir, 'tickets', id)));
    // One is for the ticket in review, and one for the next to open.
    await eventually(() => agentsOf(steward).filter(({ isFrozen }) => isFrozen).length === 2);
    assert.deepEqual(kept(), ['T-1', 'T-2']);

    await steward.stop('SIGKILL');
    await eventually(() => agentsOf(steward).length === 0, { what: 'the warm agents to die' });
    await steward.start();
    assert.deepEqual([kept(), model.received.length], [['T-1'], asked]);
  });

  it('must have a price under a written cap, on a runner as on the service', async () => {
    const { steward } = stage;
    const unpriced = { ...steward.settings.agent, price: undefined };
    const service = `http://127.0.0.1:${steward.settings.runners.port}`;
    const others = {
      runner: await Steward.create(
        { runner: { name: 'north', service }, agent: unpriced },
        { STEWARD_RUNNER_TOKEN: runnerToken },
      ),
      start: await Steward.create(
        { ...steward.settings, agent: unpriced },
        { GITHUB_TOKEN: 'token-steward-bot', STEWARD_RUNNER_TOKEN_NORTH: runnerToken },
      ),
    };

    for (const [command, other] of Object.entries(others)) {
      const { code, stderr } = await other.cli(command).finally(() => other.close());
      assert.equal(code, 2);
      assert.match(stderr, /budgets\.ticketCost is set.*agent\.price/);
    }
  });
});
