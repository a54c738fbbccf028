import assert from 'node:assert/strict';
import { existsSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { workflowIds } from '../../src/domain/workflow-ids.ts';
import { eventually } from '../support/eventually.ts';
import { accept, deliver, report, sh, use } from '../support/parts.ts';
import { processesOf } from '../support/processes.ts';
import { staged } from '../support/stage.ts';

describe('work that is interrupted', () => {
  let gates: string;
  const stage = staged({
    agent: { lingers: true },
    settings: { budgets: { retryDelay: '1h', jobAnswer: '100ms' } },
    prepare({ steward, agent }) {
      gates = mkdtempSync(path.join(tmpdir(), 'steward-gates-'));
      const prepare = `echo ran >> .git/prepared; while [ -e ${gates}/closed ]; do sleep 0.1; done`;
      return steward.configure({
        workspace: { prepare },
        agent: { mounts: [...agent.settings.mounts, gates] },
      });
    },
  });
  after(() => rmSync(gates, { recursive: true }));

  const openGate = () => rmSync(path.join(gates, 'closed'));
  const directoryOf = (id: string) => path.join(stage.steward.stateDir, 'tickets', id);
  const processesFor = (id: string) =>
    processesOf(stage.steward).filter(({ cwd, command }) =>
      `${cwd} ${command}`.includes(`${directoryOf(id)}/`),
    );

  /** A ticket in a `prepare` that lasts until the gate opens. */
  async function preparing() {
    writeFileSync(path.join(gates, 'closed'), '');
    const ticket = await stage.request();
    await eventually(() => existsSync(path.join(directoryOf(ticket.id), 'repo/.git/prepared')));
    return ticket;
  }

  it('goes on after kill -9 in the middle of a fetch: a half-made directory is rebuilt, and an old agent is dead before the new one starts', async () => {
    const { github, agent, steward } = stage;
    const writing = await stage.working();
    await use(writing.turn, 'job_start', { command: 'sleep 1000' });
    await sh(writing.turn, 'while :; do echo more >> draft.md; sleep 0.1; done > /dev/null 2>&1 &');
    await github.as('owner').comment(writing.issue, 'Mention the proxy too.');
    await writing.turn.steered();
    const halfMade = await preparing();
    const old = [...processesFor(writing.id), ...processesFor(halfMade.id)].map(({ pid }) => pid);
    assert.ok(old.length >= 4, 'The agent, its shell, its job and `prepare` should all be running.');

    let killed: ReturnType<typeof steward.stop> | undefined;
    agent.onEval(async (turn) => {
      await github.as('owner').push('main', { 'docs/fresh.md': 'Fresh.\n' });
      github.faults.before({ method: 'POST', path: '/git-upload-pack', times: 1 }, () => {
        return (killed = steward.stop('SIGKILL'));
      });
      await accept(turn);
    });
    const fetching = await github.as('owner').openIssue('@steward-bot is the guide fresh?');
    await eventually(() => killed && killed.then(() => true), { what: 'the kill' });
    agent.onEval(accept);

    await steward.start();

    const resumed = await agent.nextTurn();
    assert.deepEqual(
      processesOf(steward).filter(({ pid }) => old.includes(pid)),
      [],
    );
    assert.deepEqual([resumed.session, resumed.resumed], [writing.turn.session, true]);
    for (const words of [/Before you\s+repeat anything/, /killed by a restart/, /Mention the proxy too/])
      assert.match(resumed.prompt, words);
    await report(resumed, 'dropped');
    await writing.issue.expectReply(`dropped ${writing.id}`);
    openGate();
    for (const turn of [await agent.nextTurn(), await agent.nextTurn()]) {
      assert.equal(await sh(turn, 'cat .git/prepared docs/fresh.md'), 'ran\nFresh.');
      await report(turn, 'dropped');
    }
    await halfMade.issue.expectReply(`dropped ${halfMade.id}`);
    const id = await stage.acknowledged(fetching);
    await fetching.expectReply(`dropped ${id}`);
  });

  it('finishes its turn during a pause, and is delivered only afterwards', async () => {
    const { github, steward } = stage;
    const { issue, turn } = await stage.working();
    const branches = github.branches();

    await steward.run('pause');
    await use(turn, 'reply', { text: 'Nearly there.' });
    await deliver(turn);
    await turn.dead();

    await github.as('owner').comment(issue, '@steward-bot status');
    await issue.expectReply('I am paused.');
    assert.deepEqual(github.branches(), branches);
    await steward.run('resume');
    await issue.expectReply('Nearly there.');
    await issue.expectReply((await github.expectPullRequest()).url);
  });

  it('has nothing run on after a stop during `prepare`, or between retries', async () => {
    const { github, agent, steward } = stage;
    const failing = await stage.working();
    failing.turn.crash();
    await failing.turn.dead();
    const halfMade = await preparing();

    for (const { issue, id } of [halfMade, failing]) {
      await github.as('owner').comment(issue, '@steward-bot stop');
      await issue.expectReply(`Stopped ${id}`);
      assert.deepEqual(processesFor(id), []);
    }

    openGate();
    assert.equal((await steward.status()).slots.held, 0);
    assert.equal(agent.turns.at(-1), failing.turn);
  });

  it('does not keep the service from ending when a push hangs, and is delivered after the next start', async () => {
    const { github, steward } = stage;
    const { issue, turn } = await stage.working();
    let stopping: ReturnType<typeof steward.stop> | undefined;
    github.faults.before({ method: 'POST', path: '/git-receive-pack', times: 1 }, () => {
      return (stopping = steward.stop());
    });

    await deliver(turn);

    assert.equal(await eventually(() => stopping), 0);
    await steward.start();
    await issue.expectReply((await github.expectPullRequest()).url);
  });

  it('is rebuilt when its workflow is terminated, and stopped when that is cancelled', async () => {
    const { issue, id, turn } = await stage.working();
    const workflow = (await stage.temporal()).workflow.getHandle(workflowIds.ticket(id));

    await workflow.terminate();

    const next = await stage.agent.nextTurn();
    assert.deepEqual([turn.alive(), next.session], [false, turn.session]);

    await workflow.cancel();

    await issue.expectReply(`Stopped ${id}, as the operator asked`);
    assert.ok(!next.alive());
  });
});
