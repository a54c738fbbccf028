import assert from 'node:assert/strict';
import { idOf, inline, openPull, Reader, useStage } from './stage.ts';

describe('watching threads on GitHub', () => {
  let github, connect, reader, owner, steward;
  useStage((stage) => {
    ({ github, connect, reader, owner } = stage);
    steward = github.as('steward-bot');
  });

  async function watchedPull(branch) {
    const pull = await openPull(steward, branch);
    await reader.poll();
    reader.watch(pull);
    return pull;
  }

  describe('CI', () => {
    it('reports a failure that came before the watch, with the clean end of its log', async () => {
      const pull = await openPull(steward);
      const log = `${'noise\n'.repeat(50_000)}\u001b[31mexpected 2\u001b[0m\n##[error]exit 1\nCleaning up`;
      await github.ci(pull.head(), 'test', 'failure', { log });
      await reader.nothing();
      reader.watch(pull);
      const { commit, failures } = await reader.one(3);
      assert.deepEqual([commit, failures.length, failures[0].name], [pull.head(), 1, 'test']);
      assert.match(failures[0].log, /^(noise\n)+expected 2\n##\[error\]exit 1$/);
      assert.ok(failures[0].log.length <= 4000);
      const download = github.requests.find(({ path }) => path.startsWith('/job-logs'));
      assert.equal(download.headers.authorization, undefined);
    });

    it('goes by the newest run of each check on the current head', async () => {
      const pull = await watchedPull();
      await github.ci(pull.head(), 'test', 'failure');
      await owner.push(pull.branch, { 'a.md': 'a' });
      await github.ci(pull.head(), 'test', 'cancelled');
      assert.deepEqual(
        (await reader.poll(2)).map(({ kind, head }) => [kind, head]),
        [['pull', pull.head()]],
      );
      await github.ci(pull.head(), 'test', 'success');
      assert.deepEqual((await reader.one(2)).failures, []);
    });

    it('waits for every check and status, and reports each failing re-run', async () => {
      const pull = await watchedPull();
      await github.ci(pull.head(), 'test', 'success');
      for (let round = 0; round < 3; round++) {
        await github.ci(pull.head(), 'lint', 'pending', { as: 'status' });
        await reader.nothing();
        await github.ci(pull.head(), 'lint', 'failure', { as: 'status', log: '3 problems' });
        assert.equal((await reader.one(2)).failures[0].log, '3 problems');
      }
      await github.ci(pull.head(), 'docs', 'success');
      await reader.nothing();
    });

    it('waits until the checks have been quiet', async () => {
      const pull = await watchedPull();
      await github.ci(pull.head(), 'test', 'failure');
      const patient = Object.assign(reader, { source: await connect({ ciSettle: 600_000 }) });
      await patient.nothing();
      github.backdate({ record: pull.record.repository.checkRuns[0] }, 601);
      await github.ci(pull.head(), 'lint', 'success', { as: 'status' });
      await patient.nothing();
      github.backdate({ record: pull.record.repository.statuses[0] }, 602);
      assert.equal((await patient.one()).kind, 'ci');
    });

    it('reads Actions when check runs are forbidden', async () => {
      github.faults.forbidCheckRuns();
      const pull = await watchedPull();
      await github.ci(pull.head(), 'test', 'failure', { log: 'boom' });
      assert.deepEqual(
        (await reader.one(2)).failures.map(({ name, log }) => [name, log]),
        [['test', 'boom']],
      );
    });

    it('reports the default branch only when asked', async () => {
      await github.ci(github.head('main'), 'test', 'failure');
      await reader.nothing();
      reader.watchDefaultBranch = true;
      const { thread, onDefaultBranch } = await reader.one(2);
      assert.deepEqual([thread, onDefaultBranch], [`github:commit-${github.head('main')}`, true]);

      const late = Object.assign(new Reader(reader.source), { watchDefaultBranch: true });
      await late.nothing(3);
    });
  });

  it('reports a conflict once for each head and base', async () => {
    const pull = await watchedPull();
    await owner.push('main', { 'docs/install.md': 'other\n' });
    const { kind, head } = await reader.one(3);
    assert.deepEqual([kind, head], ['conflict', pull.head()]);
    await owner.push('main', { 'docs/install.md': 'another\n' });
    assert.equal((await reader.one(3)).kind, 'conflict');
  });

  it('asks again while GitHub is still working out a conflict', async () => {
    const pull = await watchedPull();
    await owner.push('main', { 'docs/install.md': 'other\n' });
    github.faults.rewrite({ path: '/pulls/1', times: 1 }, (json) => ({ ...json, mergeable: null }));
    await reader.nothing(1);
    assert.deepEqual(JSON.parse(reader.cursor).agenda.unsettled, [pull.number]);
    assert.equal((await reader.one()).kind, 'conflict');
  });

  it('names a deleted branch on its pull request alone', async () => {
    const [pull] = [await watchedPull('fix/#12'), await watchedPull('other')];
    await owner.deleteBranch(pull.branch);
    assert.equal((await reader.one()).state, 'closed');
    assert.deepEqual(
      reader.skipped.map(({ thread, reason }) => [thread, reason]),
      [[idOf(pull), 'owner deleted the branch fix/#12, which closed #1.']],
    );
  });

  it('names a new name of the repository once on each watched thread', async () => {
    const pull = await watchedPull();
    await steward.openIssue('not watched');
    github.rename('acme/handbook');
    await reader.nothing(3);
    assert.deepEqual(
      reader.skipped.map(({ thread }) => thread),
      [idOf(pull)],
    );
    assert.match(reader.skipped[0].reason, /acme\/docs is now acme\/handbook.*github\.repository/);
  });

  it('reports each closing, reopening and the merge of any pull request', async () => {
    const pull = await openPull(steward);
    const states = [];
    for (const act of ['close', 'reopen', 'close', 'reopen', 'merge']) {
      await owner[act](pull);
      states.push((await reader.one(2)).state);
    }
    assert.deepEqual(states, ['closed', 'open', 'closed', 'open', 'merged']);
  });

  it('tells a new watcher of a merge that was stored before', async () => {
    const pull = await openPull(steward);
    await owner.merge(pull);
    await reader.one();
    reader.watch(pull);
    assert.equal((await reader.one(3)).state, 'merged');
  });

  it('reports what happens to an issue', async () => {
    const issue = await steward.openIssue('one');
    reader.watch(issue);
    const changes = [];
    const unlock = () => owner.rest('DELETE', 'issues/1/lock');
    for (const act of [owner.close, owner.reopen, owner.lock, unlock, owner.lock]) {
      await act.call(owner, issue);
      changes.push((await reader.one(2)).change);
    }
    assert.deepEqual(changes, ['closed', 'reopened', 'locked', 'unlocked', 'locked']);
  });

  it('reports deleted and transferred threads, and stops asking for them', async () => {
    const [deleted, moved] = [await steward.openIssue('one'), await steward.openIssue('two')];
    reader.watch(deleted, moved);
    github.deleteIssue(deleted);
    github.transferIssue(moved);
    assert.deepEqual(
      (await reader.poll(4)).map(({ change }) => change),
      ['deleted', 'transferred'],
    );
    const before = github.requests.length;
    await reader.nothing(2);
    assert.equal(github.requests.length - before, 6);
  });

  it('does not take a single 404 for a deletion', async () => {
    reader.watch(await steward.openIssue('one'));
    const lag = github.faults.fail({ path: '/issues/1', times: 1 }, 404, 'Not Found');
    await reader.nothing(4);
    assert.equal(lag.hits, 1);
  });

  it('goes on past a broken thread, names it, and reads it once it mends', async () => {
    const pull = await watchedPull();
    const broken = github.faults.down({ path: '/pulls/1' });
    await owner.review(pull, { verdict: 'APPROVE' });
    await owner.openIssue('other');
    assert.equal((await reader.one(2)).thread, 'github:2');
    assert.equal(reader.skipped[0].thread, idOf(pull));
    broken.clear();
    assert.equal((await reader.one()).review.verdict, 'approved');
  });

  it('keeps an idle poll to eight requests, none of them charged', async () => {
    reader.watchDefaultBranch = true;
    for (let n = 0; n < 20; n++) reader.watch(await owner.openIssue('@steward-bot fix it'));
    for (const branch of ['a', 'b']) {
      const pull = await watchedPull(branch);
      await owner.review(pull, { verdict: 'COMMENT', comments: [inline(1)] });
      await github.ci(pull.head(), 'test', 'success');
    }
    await reader.poll(70);
    const charged = github.charged();
    for (let n = 0; n < 70; n++) {
      const before = github.requests.length;
      await reader.nothing(1);
      assert.ok(github.requests.length - before <= 8);
    }
    assert.equal(github.charged(), charged);
    assert.ok(reader.cursor.length < 2500, reader.cursor);
  });
});
