import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { PassingFailure } from '../../../src/domain/passing-failure.ts';
import { eventually } from '../../support/eventually.ts';
import { never } from '../git/remote.ts';
import { SECRET, TICKET } from './rig.ts';
import { scriptedRigs } from './scripted-rig.ts';

describe("a worker's turn", () => {
  const open = scriptedRigs();

  it('hands in the commit of a ready report, but not while changes are uncommitted', async () => {
    const { begin, control, runner } = await open({ workspace: { check: `cat install.md; echo ${SECRET}` } });
    const { turn, result } = await begin();
    await turn.sh('echo install > install.md');

    const early = await turn.call('report', { state: 'ready', summary: 'Fixed' });
    assert.equal(early.refused, true);
    assert.match(early.text, /Commit or discard.*\ninstall\.md/);
    await turn.sh('git commit -qam "Fix the typo"');
    await turn.call('report', { state: 'ready', summary: 'Fixed' });
    const commit = (await turn.sh('git rev-parse HEAD')).output.trim();
    turn.end();

    assert.deepEqual(await result, { ending: { kind: 'finished' }, read: ['request'] });
    const input = { state: 'ready', summary: 'Fixed' };
    assert.deepEqual(control.calls, [{ ticket: TICKET, tool: 'report', input, commit }]);
    assert.deepEqual(await runner.check(TICKET, commit, never), {
      command: `cat install.md; echo ${SECRET}`,
      result: { passed: true, output: 'install\n[redacted]\n' },
    });
  });

  it('works by the terms that control gives for each ticket at that moment', async () => {
    const { control, prepare, runner } = await open({ prepared: false });
    const given = await control.terms(TICKET);
    control.terms = async (ticket) => ({
      ...given,
      workspace: { timeout: 60_000, prepare: `echo for ${ticket}` },
    });

    assert.equal((await prepare('T-1')).output, 'for T-1\n');
    assert.equal((await prepare('T-2')).output, 'for T-2\n');
    assert.equal(await runner.check('T-1', 'any commit', never), undefined);
  });

  it('is put off while control cannot fetch', async () => {
    const { control, turn } = await open();
    control.fetchCommits = () => Promise.reject(new PassingFailure('GitHub is down.'));

    assert.deepEqual((await turn()).ending, { kind: 'putOff', reason: 'GitHub is down.' });
  });

  it('tells control when it ends with no cost, but not when it fails before any could come', async () => {
    const { begin, control } = await open();
    const told = [];
    control.spent = async (_, cost) => void told.push(cost);
    for (const end of [(turn) => turn.fail('Overloaded'), (turn) => turn.end()]) {
      const { turn, result } = await begin();
      end(turn);
      await result;
    }
    assert.deepEqual(told, [0]);
  });

  it('logs whole messages and capped output, with no secret', async () => {
    const { begin, control } = await open();
    const { turn, result } = await begin();
    turn.say(`The key is ${SECRET.slice(0, 5)}`);
    turn.say(`${SECRET.slice(5)}.`);
    await turn.sh('echo $MODEL_API_KEY; seq 100000');
    turn.end();
    await result;

    const [prompt, said, ran, output] = control.log;
    assert.deepEqual(prompt, { kind: 'prompt', text: 'Fix the typo' });
    assert.deepEqual(said, { kind: 'said', text: 'The key is [redacted].' });
    assert.deepEqual(ran, { kind: 'ran', text: 'echo $MODEL_API_KEY; seq 100000' });
    assert.match(output.text, /^\[redacted\]\n1\n.*left out.*100000$/s);
    assert.ok(output.text.length < 5000);
  });

  it('refuses bad input, unknown tools and any token but its own', async () => {
    const { begin, control, runner, prepare, agent } = await open();
    const { turn, result } = await begin();
    await prepare('T-2');
    void runner.turn({ ticket: 'T-2', epoch: 1 }, never);
    const other = await agent.nextTurn();
    const post = (url: string) =>
      fetch(url, { method: 'POST', headers: { authorization: `Bearer ${turn.mcp.token}` } });

    assert.match((await turn.call('report', { state: 'merged', summary: 'x' })).text, /state/);
    assert.equal((await turn.call('decide', { decision: 'accept', reason: 'x' })).refused, true);
    assert.equal((await post(other.mcp.url)).status, 401);
    assert.deepEqual(control.calls, []);

    control.callTool = () => Promise.reject(new Error(`No ledger at ${SECRET}`));
    assert.deepEqual(await turn.call('reply', { text: 'Hello' }), {
      refused: true,
      text: 'Steward could not carry out reply: No ledger at [redacted]',
    });
    turn.end();
    await result;
    await assert.rejects(post(turn.mcp.url));
  });

  for (const loads of [false, true]) {
    it(`${loads ? 'loads' : 'resumes'} its session, replaces a lost one, and costs each turn alone`, async () => {
      const { agent, control, turn } = await open({ loads });
      agent.onTurn((played) => played.cost(agent.turns.length));

      assert.equal((await turn()).cost, 1);
      control.resumeWith('CI is red');
      assert.equal((await turn()).cost, 2);
      control.resumeWith('CI is red', 'forgotten');
      assert.equal((await turn()).cost, 3);

      const [first, second] = control.sessions;
      assert.deepEqual(
        agent.turns.map(({ session, resumed, prompt }) => [session, resumed, prompt]),
        [
          [first, false, 'Fix the typo'],
          [first, true, 'CI is red'],
          [second, false, 'A full briefing'],
        ],
      );
      assert.ok(!control.log.some(({ text }) => text.includes('Replayed')));
    });
  }

  it('starts no agent in an unprepared directory, or without a brief', async () => {
    const { agent, control, turn, prepare } = await open({ prepared: false });
    assert.deepEqual(await turn(), { ending: { kind: 'unprepared' }, read: [] });
    await prepare();
    control.brief = undefined;
    assert.deepEqual(await turn(), { ending: { kind: 'refused' }, read: [] });
    assert.deepEqual(agent.turns, []);
  });

  it('tells failures that may pass from those that will not', async () => {
    const { agent, turn } = await open();
    agent.onTurn((played) => played.fail('429 Too Many Requests'));
    assert.deepEqual((await turn()).ending, {
      kind: 'modelFailed',
      fault: { kind: 'passing', status: 429, reason: '429 Too Many Requests' },
      wasAnswered: false,
    });
    agent.onTurn((played) => played.fail(`Invalid API key ${SECRET}`));
    assert.deepEqual((await turn()).ending, {
      kind: 'modelFailed',
      fault: { kind: 'lasting', reason: 'Invalid API key [redacted]' },
      wasAnswered: false,
    });
    agent.onTurn((played) => played.crash('Out of memory'));
    assert.deepEqual((await turn()).ending, {
      kind: 'failed',
      transient: true,
      reason: 'The agent exited with status 1 in mid-turn.\nOut of memory',
    });
  });

  it('kills the older turn before the newer starts, and refuses one that comes late', async () => {
    const { begin, agent, runner } = await open({ lingers: true });
    const older = await begin();
    const newer = await begin();
    assert.equal((await older.result).ending.kind, 'interrupted');
    assert.equal(agent.mostAtOnce, 1);

    assert.equal((await runner.turn({ ticket: TICKET, epoch: 1 }, never)).ending.kind, 'refused');
    newer.turn.end();
    assert.equal((await newer.result).ending.kind, 'finished');
    await newer.turn.dead();
  });

  it("is interrupted by its signal, and takes the agent's background processes with it", async () => {
    const { begin } = await open();
    const stop = new AbortController();
    const { turn, result } = await begin(stop.signal);
    const pid = Number((await turn.sh('sleep 600 >/dev/null 2>&1 & echo $!')).output);
    stop.abort();
    assert.equal((await result).ending.kind, 'interrupted');
    await eventually(() => assert.throws(() => process.kill(pid, 0)) ?? true, {
      what: 'the sleep to be reaped',
    });
  });

  for (const budget of ['turn', 'silence']) {
    it(`ends when it passes its ${budget} budget`, async () => {
      const { turn } = await open({ budgets: { [budget]: 300 } });
      assert.deepEqual((await turn()).ending, { kind: 'overBudget', budget });
    });
  }

  it('is released in the middle of `prepare`, and removed with its directory', async () => {
    const { prepare, runner, git } = await open({
      prepared: false,
      workspace: { prepare: 'touch begun; sleep 600' },
    });
    const begun = join(git.dir, 'tickets', TICKET, 'repo', 'begun');
    const interrupted = assert.rejects(prepare(), { name: 'AbortError' });
    await eventually(() => existsSync(begun));
    await runner.release(TICKET);
    await interrupted;

    await runner.remove(TICKET);
    assert.equal(existsSync(dirname(dirname(begun))), false);
    await assert.rejects(runner.remove('..'), /not a ticket id/);
  });
});
