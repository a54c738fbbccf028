import assert from 'node:assert/strict';
import { accept, acceptance, commit, deliver, report, sh, use } from '../../../support/parts.ts';
import { inProcess } from './stage.ts';

const base = 'release/1.x';

describe('a backport', () => {
  const open = inProcess();
  const tag = (github, name: string, at: string) => github.record.git.run(['tag', name, at]);

  it("of an earlier ticket gets a ticket of its own, which picks from that one's branch and merges into its base", async () => {
    const stage = await open({
      workspace: { check: 'git describe --tags' },
      policy: { merge: { auto: true } },
    });
    const { github } = stage;
    const owner = github.as('owner');
    tag(github, 'v1.0.0', 'main');
    await owner.createBranch(base);
    await owner.push('main', { 'docs/only-on-main.md': 'New.\n' });
    const earlier = await stage.inReview({ 'docs/fix.md': 'Fixed.\n' });
    stage.onEval((turn) => accept(turn, { base: `origin/${base}` }));

    await owner.comment(earlier.pull, `@steward-bot backport this to ${base}`);
    const asked = await stage.nextTurn();
    await use(asked, 'handback', { reason: 'It is for another base.' });
    await report(asked, 'ready');
    const id = await stage.acknowledged(earlier.pull);
    const turn = await stage.nextTurn();
    assert.ok(turn.prompt.includes(`that is \`origin/${earlier.pull.branch}\``));
    await sh(turn, `git cherry-pick -x origin/${earlier.pull.branch}`);
    assert.match(await sh(turn, 'git describe --tags'), /^v1\.0\.0-1-g/);
    await report(turn, 'waiting', { question: 'Like this?' });
    await stage.expectReply(earlier.pull, 'Like this?');
    // The branch that it picked from goes, which is no removal from its own.
    await owner.merge(earlier.pull, { method: 'squash' });
    await owner.deleteBranch(earlier.pull.branch);
    tag(github, 'v2.0.0', 'main');
    await owner.comment(earlier.pull, `@steward-bot yes, ${id}`);
    const answered = await stage.nextTurn();
    assert.equal(await sh(answered, 'git describe --tags origin/main'), 'v2.0.0');
    await report(answered, 'ready');

    const pull = await stage.expectPullRequest();
    await stage.expectReply(earlier.pull, pull.url);
    assert.deepEqual([pull.base, (await stage.steward.ticket(id)).mandate.base], [base, base]);
    await github.ci(pull.head(), 'test', 'success');
    await owner.review(pull, { verdict: 'APPROVE' });
    await stage.steward.expectTicket(id, { outcome: 'merged' });
    assert.deepEqual(
      [github.file(base, 'docs/fix.md'), github.file(base, 'docs/only-on-main.md')],
      ['Fixed.\n', undefined],
    );
  });

  it('to a base that cannot be used gets an answer with the cause, and no ticket', async () => {
    const stage = await open();
    const owner = stage.github.as('owner');
    for (const name of [base, 'production']) await owner.createBranch(name);
    tag(stage.github, 'v1.0.0', 'main');
    const causes = {
      'release/9.x': /no branch `release\/9\.x`\. I can work on .*`release\/1\.x`/,
      'v1.0.0': /`v1\.0\.0` is a tag/,
      production: /does not allow pull requests into `production`.*policy\.bases/,
      '--upload-pack=x': /no branch `--upload-pack=x`/,
    };
    for (const [name, cause] of Object.entries(causes)) {
      stage.onEval((turn) => accept(turn, { base: name }));
      await stage.expectReply(await owner.openIssue(`@steward-bot backport it to ${name}`), cause);
    }
    assert.deepEqual((await stage.steward.status()).tickets, []);

    stage.onEval(async (turn) => {
      assert.match(
        (await turn.call('decide', { ...acceptance, base: '1.x' })).text,
        /but there is `release\/1\.x`/,
      );
      await accept(turn, { base });
    });
    await stage.request('backport it to 1.x');
  });

  it('never goes to the default branch when its base is forbidden or deleted during the work', async () => {
    const stage = await open();
    const owner = stage.github.as('owner');
    await owner.createBranch(base);
    stage.onEval((turn) => accept(turn, { base }));
    const { issue, turn } = await stage.working();
    await stage.changePolicy({ bases: [] });
    await deliver(turn);
    await stage.expectReply(issue, /is blocked[^]*does not allow pull requests into/);

    await stage.changePolicy({ bases: ['release/*'] });
    await owner.comment(issue, 'Go on.');
    const second = await stage.nextTurn();
    await commit(second);
    await report(second, 'ready');
    await owner.deleteBranch(base);
    await stage.expectReply(issue, /is blocked[^]*release\/1\.x does not exist/);
    assert.deepEqual(stage.github.pulls(), []);
  });
});
