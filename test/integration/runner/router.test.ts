import assert from 'node:assert/strict';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { SECRET } from './rig.ts';
import { scriptedRigs } from './scripted-rig.ts';

const ignore = { decision: 'ignore', reason: 'Only thanks' };

describe('an agent as the router', () => {
  const open = scriptedRigs({ prepared: false });

  it("has only the router's tools, and is ended once its decision is answered", async () => {
    const { agent, judge, control } = await open();
    const judged = judge();
    const turn = await agent.nextEval();
    assert.deepEqual(await turn.tools(), ['decide', 'read', 'search']);
    turn.cost(0.25);
    assert.deepEqual(await turn.call('decide', ignore), { refused: false, text: 'Recorded.' });

    assert.deepEqual(await judged, { cost: 0.25 });
    assert.deepEqual(control.calls[0].input, ignore);
    await turn.dead();
    assert.equal(existsSync(turn.env.HOME), false);
  });

  it('shares a checkout while the head stands, and keeps an old one until its Evals end', async () => {
    const { agent, judge, git, router } = await open();
    const judged = [judge(), judge()];
    const old = [await agent.nextEval(), await agent.nextEval()];
    assert.equal(old[0].cwd, old[1].cwd);
    assert.notEqual(old[0].env.HOME, old[1].env.HOME);

    git.person.commit({ 'install.md': 'install\n' });
    git.person.push('main');
    judged.push(judge());
    const fresh = await agent.nextEval();
    assert.equal((await fresh.sh('cat install.md')).output, 'install\n');
    assert.equal((await old[0].sh('cat install.md')).output, 'instal\n');

    for (const turn of [...old, fresh]) await turn.call('decide', ignore);
    await Promise.all(judged);
    assert.equal(existsSync(old[0].cwd), false);
    await router.close();
    assert.deepEqual(readdirSync(join(git.dir, 'router')), []);
  });

  it('is reminded once, and then fails', async () => {
    const { agent, judge } = await open();
    agent.onEval((turn) => turn.say('I would ignore it'));
    await assert.rejects(judge(), /did not decide: it ended its turn twice/);
    assert.equal(agent.evals.length, 2);

    agent.onEval((turn) => turn.prompt.includes('not decided yet') && turn.call('decide', ignore));
    assert.deepEqual(await judge(), {});
  });

  it("tells the meter of the provider's failure that an agent outside the gateway reports", async () => {
    const { agent, judge, routerFaults } = await open();
    agent.onEval((turn) => turn.fail('429 Too Many Requests'));
    await assert.rejects(judge());
    assert.deepEqual(
      routerFaults.map(({ kind }) => kind),
      ['passing'],
    );
  });

  it('says why it failed, and stops when it is told to', async () => {
    const { agent, judge } = await open();
    const failed = assert.rejects(judge(), { message: 'The router did not decide: Bad key [redacted]' });
    (await agent.nextEval()).fail(`Bad key ${SECRET}`);
    await failed;

    const stop = new AbortController();
    const stopped = assert.rejects(judge('Judge', stop.signal), /stopped first/);
    const turn = await agent.nextEval();
    stop.abort();
    await stopped;
    await turn.dead();
  });
});
