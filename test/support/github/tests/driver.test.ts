import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import { startGitHub } from '../index.ts';
import { call, github, useFreshGitHub } from './fresh-github.ts';

describe('GitHub stand-in: the driver', () => {
  useFreshGitHub();

  it("takes Steward's replies in order, and shows one that does not match", async () => {
    const issue = await github.as('owner').openIssue('Please');
    const first = issue.expectReply(/On it/);
    await github.as('writer').comment(issue, 'Not from Steward');
    for (const body of ['On it', 'Oops']) await call('POST issues/1/comments', { body });
    assert.equal((await first).body, 'On it');
    await assert.rejects(issue.expectReply('Done'), /said:\nOops/);
    await assert.rejects(issue.expectReply('Done', { timeout: 0 }), /a reply on #1/);
  });

  it('fails a story in which Steward posted more than was expected', async () => {
    const steward = github.as('steward-bot');
    await steward.openPull({ branch: 'fix', files: { 'a.md': 'A\n' }, title: 'Fix it' });
    assert.throws(() => github.assertNothingElse(), /Fix it/);
    const pull = await github.expectPullRequest();
    github.assertNothingElse();

    await steward.review(pull, { verdict: 'COMMENT', comments: [{ path: 'a.md', line: 1, text: 'Typo' }] });
    assert.equal((await pull.expectReply('Typo')).comments[0].line, 1);
    await steward.deleteComment(await steward.comment(pull, 'Twice'));
    assert.throws(() => github.assertNothingElse(), /Twice/);
  });

  it("fails on closing if an answer broke GitHub's schema", async () => {
    const broken = await startGitHub();
    const issue = await broken.as('owner').openIssue('Fine');
    issue.record.createdAt = 'yesterday';
    await broken.as('owner').rest('GET', 'issues/1');
    await assert.rejects(broken.close(), /created_at must match format/);
  });

  it('runs alone until it is told to stop', async () => {
    const main = fileURLToPath(new URL('../main.ts', import.meta.url));
    const child = spawn(process.execPath, ['--import=tsx', main, '--port', '0']);
    const exit = once(child, 'exit');
    try {
      const [, url] = /^listening\n(\S+)/.exec(String(await once(child.stdout, 'data')));
      assert.equal((await fetch(`${url}/repos/acme/docs`)).status, 200);
    } finally {
      child.kill();
    }
    assert.deepEqual(await exit, [0, null]);
  });
});
