import assert from 'node:assert/strict';
import { readdir, rm } from 'node:fs/promises';
import path from 'node:path';
import { eventually } from '../support/eventually.ts';
import { deliver, report, sh } from '../support/parts.ts';
import { embeddedServerOf, processesOf } from '../support/processes.ts';
import { staged } from '../support/stage.ts';

describe('the state directory', () => {
  const stage = staged({ embedded: true });

  it("can lose Temporal's database after a kill, which ends the server too, and no reply is repeated", async () => {
    const { github, agent, steward } = stage;
    const ended = await stage.working('which guides are there?');
    await report(ended.turn, 'ready', { summary: 'Only the install guide.' });
    await ended.issue.expectReply('Only the install guide.');
    await steward.expectTicket(ended.id, { outcome: 'completed' });
    const { issue, id, turn } = await stage.working();
    const leftover = embeddedServerOf(steward);
    const isLeft = () => processesOf(steward).some(({ pid }) => pid === leftover);
    github.faults.afterStore({ method: 'POST', path: '/comments', times: 1 }, () => steward.stop('SIGKILL'));
    await turn.call('reply', { text: 'Half way there.' }).catch(() => undefined);
    await issue.expectReply('Half way there.');
    await turn.dead();
    assert.ok(leftover);
    await eventually(() => !isLeft(), { what: 'the server to end' });

    for (const name of await readdir(steward.stateDir))
      if (name.startsWith('temporal.db')) await rm(path.join(steward.stateDir, name));
    await rm(path.dirname(ended.turn.cwd), { recursive: true });
    await steward.start();

    const next = await agent.nextTurn();
    assert.equal(next.session, turn.session);
    await deliver(next);
    const pull = await github.expectPullRequest();
    await issue.expectReply(pull.url);
    await github.as('owner').merge(pull);
    await steward.expectTicket(id, { outcome: 'merged' });

    // An ended ticket resumes, though Temporal has forgotten it and its directory is gone.
    await github.as('owner').comment(ended.issue, 'Then add one on upgrading.');
    const resumed = await agent.nextTurn();
    assert.ok(!resumed.resumed);
    assert.match(
      resumed.prompt,
      /which guides are there\?[^]*Only the install guide\.[^]*Then add one on upgrading/,
    );
    await deliver(resumed);
    await ended.issue.expectReply((await github.expectPullRequest()).url);
  });

  it('is restored from a backup taken under load, and the service carries on', async () => {
    const { github, agent, steward } = stage;
    const owner = github.as('owner');
    const { id, pull } = await stage.inReview({ 'docs/first.md': 'First.\n' });
    await owner.comment(pull, 'Add a second page.');
    await agent.nextTurn();
    await steward.settled();
    const backup = path.join(steward.dir, 'backup.db');
    const token = (await steward.run('tokens', 'create', 'leaked')).trim();
    const tickets = () =>
      fetch(`http://127.0.0.1:${steward.settings.panel.port}/api/v1/tickets`, {
        headers: { authorization: `Bearer ${token}` },
      });
    assert.equal((await tickets()).status, 200);
    const remarks = [];
    let isCopied = false;
    const copying = steward.run('backup', backup).finally(() => (isCopied = true));
    while (!isCopied) {
      remarks.push(await github.as('outsider').comment(pull, `Remark ${remarks.length + 1}.`));
      await steward.expectDisposition(remarks[remarks.length - 1], 'given');
    }
    await copying;
    await owner.comment(pull, 'And a third.');

    await assert.rejects(steward.run('restore', backup), /already running/);
    await steward.stop('SIGKILL');
    await steward.closeLedger();
    assert.match(await steward.run('restore', backup), /before-restore-[^]*steward start/);
    await steward.start();
    // The backup cannot know whether it was revoked since.
    assert.match(await (await tickets()).text(), /was revoked.*restored from a backup/);

    const turn = await agent.nextTurn();
    assert.match(turn.prompt, /Add a second page/);
    if (!turn.prompt.includes('And a third')) assert.match(await turn.steered(), /And a third/);
    assert.equal(await sh(turn, 'cat docs/first.md'), 'First.');
    for (const remark of remarks) await steward.expectDisposition(remark, 'given');
    await deliver(turn);
    await pull.expectReply('Pushed');
    await owner.merge(pull);
    await steward.expectTicket(id, { outcome: 'merged' });
  });
});
