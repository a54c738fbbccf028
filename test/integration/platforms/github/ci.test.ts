import assert from 'node:assert/strict';
import { idOf, openPull, useStage } from './stage.ts';

describe('judging CI on GitHub', () => {
  let github, connect, source, reader, owner, pull;
  useStage((stage) => ({ github, connect, source, reader, owner } = stage));
  beforeEach(async () => {
    pull = await openPull(github.as('steward-bot'));
    await reader.poll();
    reader.watch(pull);
  });
  const ci = (name, result, options = {}) => github.ci(pull.head(), name, result, options);
  const verdict = async () => (await source.mergeFacts(idOf(pull))).ci;
  const failed = async () => (await reader.one(2)).failures.map(({ name }) => name);

  it('keeps apart the jobs of one name in two workflows, or for two events', async () => {
    await ci('build', 'failure', { workflow: 'app', log: 'app broke' });
    await ci('build', 'success', { workflow: 'site' });
    await ci('build', 'success', { workflow: 'app', event: 'pull_request' });
    assert.equal(await verdict(), 'failed');
    assert.equal((await reader.one(2)).failures[0].log, 'app broke');

    await ci('build', 'skipped', { workflow: 'app' });
    assert.equal(await verdict(), 'failed');
    await ci('build', 'success', { workflow: 'app' });
    assert.equal(await verdict(), 'passed');
  });

  it('tells of green again after a run that held up a merge and was then skipped', async () => {
    await ci('test', 'success');
    await reader.one(2);
    await ci('test', 'pending');
    await ci('test', 'skipped');
    assert.deepEqual(await failed(), []);
  });

  it('lets no pass hide a failure when it may not read the workflows', async () => {
    github.faults.fail({ path: /actions\/runs/ }, 403, 'Resource not accessible by integration');
    await ci('build', 'failure', { workflow: 'app' });
    await ci('build', 'success', { workflow: 'site' });
    assert.equal(await verdict(), 'failed');
  });

  it('finds a workflow that could not start by its suite when it may not read the workflows', async () => {
    github.faults.fail({ path: /actions\/runs/ }, 403, 'Resource not accessible by integration');
    await ci('test', 'success');
    const suite = { app: { slug: 'github-actions' }, conclusion: 'success', latest_check_runs_count: 1 };
    const suites = [suite];
    github.faults.answer({ path: '/check-suites' }, { check_suites: suites });
    assert.equal(await verdict(), 'passed');
    suites.push({ ...suite, conclusion: 'startup_failure', latest_check_runs_count: 0 });
    assert.equal(await verdict(), 'failed');
  });

  it('hears of a late status and a late workflow within two routine visits', async () => {
    await ci('test', 'success');
    await reader.poll(4);
    await ci('scan', 'failure', { as: 'status' });
    assert.deepEqual(await failed(), ['scan']);
    await owner.rest('POST', 'stand-in/workflow-runs', {
      workflow: 'x',
      head_sha: pull.head(),
      conclusion: 'startup_failure',
    });
    assert.equal((await failed()).length, 2);
  });

  it("does not pass beside another service's failure that it may not read, and hears when that ends", async () => {
    const other = (conclusion) =>
      github
        .as('helper[bot]')
        .rest('POST', 'check-runs', { name: 'scan', head_sha: pull.head(), conclusion });
    github.faults.forbidCheckRuns();
    await ci('test', 'success');
    await other('failure');
    assert.equal(await verdict(), 'pending');
    await reader.poll(2);
    await other('success');
    assert.deepEqual([(await reader.one(2)).kind, await verdict()], ['pull', 'passed']);
  });

  it('takes a workflow that failed to start for red', async () => {
    await ci('test', 'success');
    await github.workflowWithoutJobs(pull.head(), 'release', 'startup_failure');
    assert.equal(await verdict(), 'failed');
    const [{ name, log }] = (await reader.one(2)).failures;
    assert.equal(name, 'release');
    assert.match(log, /could not start.*\.github\/workflows\/release\.yml/);
  });

  for (const state of ['queued', 'action_required']) {
    it(`does not pass beside a workflow that is ${state} and has no job yet`, async () => {
      await ci('test', 'success');
      await github.workflowWithoutJobs(pull.head(), 'release', state);
      assert.equal(await verdict(), 'pending');
    });
  }

  it('tells of a failure beside a job that waits for a person, once', async () => {
    await ci('test', 'failure', { workflow: 'ci' });
    await ci('deploy', 'waiting', { workflow: 'ci' });
    assert.deepEqual(await failed(), ['test']);
    await ci('deploy', 'success', { workflow: 'ci' });
    await reader.nothing();
  });

  it('waits only so long for the other checks, and tells of each failure once', async () => {
    const { checkRuns } = pull.record.repository;
    reader.source = await connect({ ciSettle: 10_000 });
    await ci('never', 'pending', { as: 'status' });
    await ci('test', 'failure');
    await ci('lint', 'failure');
    for (const record of checkRuns) github.backdate({ record }, 30);
    await reader.nothing();
    for (const record of checkRuns) github.backdate({ record }, 100);
    assert.deepEqual(await failed(), ['test', 'lint']);

    await ci('lint', 'pending');
    await reader.nothing();
    reader.source = source;
    await ci('lint', 'success');
    await ci('never', 'success', { as: 'status' });
    await reader.nothing();
  });

  it("takes only what a commit started for the default branch's CI", async () => {
    Object.assign(reader, { watched: [], watchDefaultBranch: true });
    await github.ci(github.head('main'), 'nightly', 'failure', { event: 'schedule' });
    await github.ci(github.head('main'), 'triage', 'failure', { event: 'issue_comment' });
    await reader.nothing();
    await github.ci(github.head('main'), 'test', 'failure');
    assert.deepEqual(await failed(), ['test']);
  });

  it('tells of red CI and a conflict again after each reopening', async () => {
    const kinds = async () => (await reader.poll(3)).map(({ kind, state }) => state ?? kind);
    await ci('test', 'failure');
    await owner.push('main', { 'docs/install.md': 'other\n' });
    assert.deepEqual((await kinds()).sort(), ['ci', 'conflict']);
    for (let round = 0; round < 2; round++) {
      await owner.close(pull);
      assert.deepEqual(await kinds(), ['closed']);
      reader.watched = [];
      await owner.reopen(pull);
      assert.deepEqual(await kinds(), ['open']);
      reader.watch(pull);
      assert.deepEqual((await kinds()).sort(), ['ci', 'conflict']);
    }
  });
});
