import assert from 'node:assert/strict';
import { idOf, openPull, permit, useStage } from './stage.ts';

describe('merging on GitHub', () => {
  let github, source, reader, owner, pull;
  useStage((stage) => ({ github, source, reader, owner } = stage));
  beforeEach(async () => {
    pull = await openPull(github.as('steward-bot'));
  });
  const facts = () => source.mergeFacts(idOf(pull));
  const merge = () => source.merge(idOf(pull), pull.head(), permit);
  const approve = () => owner.review(pull, { verdict: 'APPROVE' });

  describe('after a change of base', () => {
    const standing = async () => {
      const { ci, reviews } = await facts();
      return [reviews[0].ofEarlierBase ? 'outdated' : 'approved', ci];
    };
    /** As if all that has happened so far had been a minute ago. */
    const wait = () => {
      const { events, reviews, checkRuns, workflowRuns, statuses } = pull.record.repository;
      for (const record of [events, reviews, checkRuns, workflowRuns, statuses].flat())
        github.backdate({ record }, 60);
    };
    const approveAndPass = async () => {
      await approve();
      await github.ci(pull.head(), 'test', 'success');
    };
    beforeEach(() => owner.createBranch('release'));

    it('counts only the approvals and checks that came after it, also when it was changed back', async () => {
      await approveAndPass();
      for (const base of ['release', 'main']) {
        await owner.retarget(pull, base);
        assert.deepEqual(await standing(), ['outdated', 'outdated']);
        await approve();
        assert.deepEqual(await standing(), ['approved', 'outdated']);
        wait();
        await github.ci(pull.head(), 'test', 'success');
        assert.deepEqual(await standing(), ['approved', 'passed']);
      }
    });

    for (const as of ['check', 'status']) {
      it(`does not count a ${as} that began before it`, async () => {
        await github.ci(pull.head(), 'test', 'pending', { as });
        await owner.retarget(pull, 'release');
        wait();
        await github.ci(pull.head(), 'test', 'success', { as });
        assert.equal((await facts()).ci, 'outdated');
      });
    }

    it('does not count a run for the pull request that is only repeated, since it keeps its old merge', async () => {
      await github.ci(pull.head(), 'test', 'success', { event: 'pull_request' });
      await owner.retarget(pull, 'release');
      wait();
      github.backdate({ record: pull.record.repository.checkRuns[0] }, -60);
      assert.equal((await facts()).ci, 'outdated');
    });

    it('asks for no new run of a `push` workflow, once another check has passed', async () => {
      const pass = (event) => github.ci(pull.head(), 'test', 'success', { event });
      await pass('push');
      await pass('pull_request');
      await owner.retarget(pull, 'release');
      wait();
      await github.ci(pull.head(), 'lint', 'success');
      assert.equal((await facts()).ci, 'outdated');
      await pass('pull_request');
      assert.equal((await facts()).ci, 'passed');
    });

    it("still sees it when the timeline and the statuses' history are refused", async () => {
      await approve();
      await github.ci(pull.head(), 'test', 'success', { as: 'status' });
      await owner.retarget(pull, 'release');
      for (const status of [403, 404]) {
        const fault = github.faults.fail({ path: /\/(timeline|statuses)$/ }, status, 'No');
        assert.deepEqual(await standing(), ['outdated', 'outdated']);
        fault.clear();
      }
    });

    it('takes a renamed base for the same, and a rewritten one for another', async () => {
      const first = github.head('main');
      await owner.push('main', { 'a.md': 'a' });
      await approveAndPass();
      await owner.renameBranch('main', 'trunk');
      assert.deepEqual(await standing(), ['approved', 'passed']);
      await owner.forcePush('trunk', first);
      assert.deepEqual(await standing(), ['outdated', 'outdated']);
    });

    it('takes it for a change when GitHub moves a stacked pull request', async () => {
      const below = await owner.openPull({ branch: 'below', files: { 'a.md': 'a' } });
      await owner.retarget(pull, 'below');
      wait();
      await approveAndPass();
      await owner.merge(below);
      await owner.deleteBranch('below');
      assert.deepEqual([pull.base, ...(await standing())], ['main', 'outdated', 'outdated']);
    });
  });

  it('tells a watcher of a new base and of a dismissal', async () => {
    await owner.createBranch('release');
    const review = await owner.review(pull, { verdict: 'REQUEST_CHANGES', text: 'No' });
    await reader.poll();
    reader.watch(pull);
    for (const act of [() => owner.retarget(pull, 'release'), () => owner.dismissReview(review)]) {
      await act();
      const { kind, state } = await reader.one(3);
      assert.deepEqual([kind, state], ['pull', 'open']);
    }
  });

  const protect = () => owner.rest('PUT', 'branches/main/protection', { required_linear_history: true });
  const ways = {
    'a ruleset asks for a linear history': [() => owner.addRules({ linear: true }), ['squash']],
    'a ruleset allows one method': [() => owner.addRules({ methods: ['rebase'] }), ['rebase']],
    'a protection that it cannot read asks for a linear history': [protect, ['merge', 'squash']],
  };
  for (const [when, [arrange, tried]] of Object.entries(ways)) {
    it(`merges in the allowed way when ${when}`, async () => {
      await arrange();
      assert.deepEqual(await merge(), { merged: true });
      const merges = github.requests.filter(({ method }) => method === 'PUT');
      assert.deepEqual(
        merges.map(({ body }) => body.merge_method),
        tried,
      );
    });
  }

  it('says so when the settings and the rules leave no method', async () => {
    await owner.changeSettings({ allow_squash_merge: false, allow_rebase_merge: false });
    await owner.addRules({ linear: true });
    assert.match((await merge()).reason, /rules of main allow no merge method/);
  });

  it('tells a refusal that passes from one that lasts', async () => {
    const refusedWith = async (words) => {
      github.faults.fail({ method: 'PUT', times: 1 }, 405, words);
      const { reason, kind } = await merge();
      assert.ok(reason.includes(words), reason);
      return kind;
    };
    assert.equal(await refusedWith('Base branch was modified. Review and try the merge again.'), 'passing');
    assert.equal(await refusedWith('Pull Request is not mergeable'), 'passing');
    assert.equal(await refusedWith('Waiting on code owner review from owner.'), 'lasting');
    await owner.push('main', { 'docs/install.md': 'other\n' });
    assert.equal(await refusedWith('Pull Request is not mergeable'), 'lasting');
  });

  it('gives up on a merge queue that the server does not offer', async () => {
    await owner.addRules({ queue: true });
    const errors = [{ message: "Field 'enqueuePullRequest' doesn't exist on type 'Mutation'" }];
    github.faults.rewrite({ path: '/graphql' }, () => ({ errors }));
    const untyped = await merge();
    github.faults.fail({ path: '/graphql' }, 404, 'Not Found');
    for (const { kind, reason } of [untyped, await merge()])
      assert.deepEqual([kind, reason.includes('merge queue')], ['lasting', true]);
  });

  it("leaves a review's places unchecked when the files are refused", async () => {
    github.faults.fail({ path: '/files' }, 404, 'Not Found');
    assert.deepEqual(await source.misplaced(idOf(pull), [{ path: 'a.md', line: 1, text: 'Hm' }]), []);
  });

  it('joins a merge queue, which is not yet a merge, and knows when it was thrown out', async () => {
    await owner.addRules({ queue: true });
    await approve();
    assert.deepEqual([(await merge()).kind, (await merge()).kind], ['queued', 'queued']);
    assert.deepEqual([pull.state(), (await facts()).queue], ['open', 'waiting']);
    await source.leaveMergeQueue(idOf(pull));
    assert.equal((await facts()).queue, undefined);

    github.faults.fail({ path: /rules\/branches/ }, 404, 'Not Found');
    assert.equal((await merge()).kind, 'queued');
    await github.finishQueue(pull, { passes: false });
    assert.equal((await facts()).queue, 'removed');
    await approve();
    assert.equal((await facts()).queue, undefined);
  });
});
