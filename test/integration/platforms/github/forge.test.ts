import assert from 'node:assert/strict';
import { githubGitConventions } from '../../../../src/platforms/github/conventions.ts';
import { failsAs, idOf, openPull, permit, useStage } from './stage.ts';

describe('GitHub as the forge', () => {
  let github, source, owner, writer;
  useStage((stage) => ({ github, source, owner, writer } = stage));
  const draft = { branch: 'fix/#12+(ui)', base: 'main', title: 'Fix', body: 'Fixed' };
  const push = () => writer.push(draft.branch, { 'a.md': 'a\n' });

  it('gives the remote as it is now', async () => {
    github.rename('acme/handbook');
    assert.deepEqual(await source.remote('push'), {
      ...githubGitConventions,
      url: github.cloneUrl,
      token: 'token-steward-bot',
      defaultBranch: 'main',
    });
  });

  it('gives the remote as it was for a fetch under a rate limit, but not for a push', async () => {
    const before = await source.remote('fetch');
    github.faults.retryAfter({}, { seconds: 60 });

    assert.deepEqual(await source.remote('fetch'), before);
    await assert.rejects(source.remote('push'), /rate limit/);
  });

  it('opens one pull request, whatever becomes of the answer', async () => {
    await push();
    github.faults.storeThenDrop({ method: 'POST', times: 1 });
    const lag = github.faults.lag({ path: '/pulls' });
    await assert.rejects(source.openPull(draft, permit), failsAs('unclear'));
    await assert.rejects(source.openPull(draft, permit), failsAs('refused'));
    lag.clear();
    await owner.close(github.pulls()[0]);
    assert.equal((await source.openPull(draft, permit)).pull.state, 'closed');
    assert.equal(github.pulls().length, 1);
  });

  it('opens an ordinary pull request where the plan has no drafts', async () => {
    await push();
    const refusal = 'Draft pull requests are not supported in this repository.';
    github.faults.fail({ method: 'POST', path: '/pulls', times: 1 }, 422, refusal);
    await source.openPull({ ...draft, isDraft: true }, permit);
    assert.equal(github.pulls()[0].record.pull.draft, false);
  });

  it('closes only the issue that it is told to', async () => {
    const [origin, other] = [await owner.openIssue('one'), await owner.openIssue('two')];
    await push();
    await source.openPull({ ...draft, body: 'Fixes #2\n\n```\nopen', closes: idOf(origin) }, permit);
    assert.match(github.pulls()[0].body, /\n```\n\nCloses #1$/);
    await owner.merge(github.pulls()[0]);
    assert.deepEqual([origin.state(), other.state()], ['closed', 'open']);
  });

  it("does not take a fork's branch for its own", async () => {
    const pull = await github.as('outsider').openPull({ branch: 'main', fork: true, files: { 'a.md': 'a' } });
    assert.equal(await source.findPull('main'), undefined);
    assert.equal((await source.pull(idOf(pull))).fork, true);
  });

  it("gives the size, the CI and each reviewer's standing verdict", async () => {
    const pull = await openPull(github.as('steward-bot'));
    assert.equal((await source.mergeFacts(idOf(pull))).ci, 'none');
    await github.ci(pull.head(), 'test', 'success');
    await owner.review(pull, { verdict: 'REQUEST_CHANGES', text: 'No' });
    await owner.review(pull, { verdict: 'APPROVE' });
    await owner.review(pull, { verdict: 'COMMENT', text: 'Nice' });
    await owner.dismissReview(await writer.review(pull, { verdict: 'APPROVE' }));
    const { changedLines, ci, reviews } = await source.mergeFacts(idOf(pull));
    assert.deepEqual([changedLines, ci], [8, 'passed']);
    assert.deepEqual(
      reviews.map(({ reviewer, verdict, commit }) => [reviewer.login, verdict, commit]),
      [['owner', 'approved', pull.head()]],
    );
    await github.ci(pull.head(), 'lint', 'cancelled');
    assert.equal((await source.mergeFacts(idOf(pull))).ci, 'pending');
  });

  it('merges exactly the commit, and knows it when the answer is lost', async () => {
    const pull = await openPull(writer);
    const decided = pull.head();
    await writer.push(pull.branch, { 'b.md': 'b' });
    assert.equal((await source.merge(idOf(pull), decided, permit)).merged, false);
    assert.equal(pull.state(), 'open');
    github.faults.storeThenFail({ method: 'PUT' });
    assert.deepEqual(await source.merge(idOf(pull), pull.head(), permit), { merged: true });
  });

  it('finds the issue that it opened by its key', async () => {
    await owner.openIssue('<!-- steward:k1 -->');
    assert.equal(await source.findIssue('k1'), undefined);
    const opened = await source.openIssue({ key: 'k1', title: 'CI\nis red', body: 'Look' }, permit);
    assert.deepEqual(await source.findIssue('k1'), opened);
    assert.equal(opened.title, 'CI is red');
  });
});
