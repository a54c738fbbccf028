import assert from 'node:assert/strict';
import { existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { BranchSpec } from '../../../src/domain/change.ts';
import { Checkout, line, never, openRemote, type TestRemote } from './remote.ts';

describe('the mirror', () => {
  let t: TestRemote;
  let worker: Checkout;
  beforeEach(async () => {
    t = await openRemote();
    worker = t.clone('worker');
  });
  afterEach(() => t.remove());

  async function look(on = line, have: string[] = [], mirror = t.mirror) {
    const { bundle, branches, start } = await mirror.commits(on, have);
    if (bundle) await worker.unbundle(bundle);
    return { branches, start, bundled: bundle !== undefined };
  }
  async function deliver(on = line) {
    const { commit } = await t.mirror.takeIn('T-1', on, worker.head(), worker.bundle('HEAD'));
    return t.mirror.push(on, commit, never);
  }
  function fork(): BranchSpec {
    const head = t.person.commit({ 'fork.md': 'theirs\n' });
    t.person.git('push', '--force', 'origin', 'HEAD:refs/pull/7/head');
    return { base: 'main', branch: 'main', fork: { number: 7, head } };
  }

  it('sends only what is lacking, and ignores ids that it does not know', async () => {
    const main = t.person.head();
    const unknown = ['f'.repeat(40), '--all', 'main'];
    assert.deepEqual(await look(line, [main, ...unknown]), {
      branches: { main },
      start: main,
      bundled: false,
    });

    const theirs = t.person.commit({ 'a.md': 'a\n' });
    t.person.push(line.branch);
    const looks = await Promise.all([1, 2, 3].map(() => look(line, [main, ...unknown])));
    const expected = { branches: { main, [line.branch]: theirs }, start: theirs, bundled: true };
    assert.deepEqual(looks, [expected, expected, expected]);
    assert.equal(worker.git('show', `${theirs}:a.md`), 'a');
  });

  it('names a base that is gone, and serves other lines after', async () => {
    await assert.rejects(look({ ...line, base: 'gone' }), /base branch gone does not exist/);
    assert.equal((await look()).start, t.person.head());
  });

  it('tells a repository with no commit from a missing branch', async () => {
    await assert.rejects(look({ ...line, base: 'gone' }), { name: 'MissingBranch', branch: 'gone' });
    t.remote.git('update-ref', '-d', 'refs/heads/main');
    await assert.rejects(look(), { name: 'EmptyRepository', message: /has no commit/ });
  });

  for (const branch of ['fix/#12', 'feat(ui)+x', '修复/$x;y']) {
    it(`pushes to ${branch}, and a repeat does no harm`, async () => {
      const on = { base: 'main', branch };
      const commit = worker.commit({ 'a.md': 'a\n' });
      assert.deepEqual([await deliver(on), await deliver(on)], [{ kind: 'pushed' }, { kind: 'pushed' }]);
      assert.equal((await look(on)).branches[branch], commit);
    });
  }

  it('counts a push as done when a person has built on it since', async () => {
    worker.commit({ 'a.md': 'a\n' });
    await deliver();
    t.person.pull(line.branch);
    t.person.commit({ 'b.md': 'b\n' });
    t.person.push(line.branch);
    assert.deepEqual(await deliver(), { kind: 'pushed' });
    assert.equal(t.remote.git('rev-parse', line.branch), t.person.head());
  });

  it("keeps a person's commit when the worker has amended", async () => {
    worker.commit({ 'a.md': 'a\n' });
    await deliver();
    t.person.pull(line.branch);
    const theirs = t.person.commit({ 'b.md': 'b\n' });
    t.person.push(line.branch);
    worker.git('commit', '--amend', '-m', 'Amended');
    assert.deepEqual(await deliver(), { kind: 'diverged' });
    assert.equal(t.remote.git('rev-parse', line.branch), theirs);
  });

  it('finds .steward.yaml on a default branch that the forge still calls by its old name, and never guesses', async () => {
    const commit = t.person.commit({ '.steward.yaml': 'limits: { maxLines: 5 }\n' });
    t.person.push('main');
    t.remote.git('branch', '-m', 'main', 'trunk');
    await t.mirror.remoteNames();
    assert.equal((await t.mirror.repositoryFile())?.commit, commit);
    assert.equal((await t.open().repositoryFile())?.commit, commit);

    t.remote.git('symbolic-ref', 'HEAD', 'refs/heads/gone');
    await t.mirror.remoteNames();
    await assert.rejects(t.mirror.repositoryFile(), /default branch was not found/);
  });

  it('never pushes to the default branch', async () => {
    worker.commit({ 'a.md': 'a\n' });
    t.person.push('release');
    assert.equal((await deliver({ base: 'release', branch: 'main' })).kind, 'rejected');
    assert.equal(t.remote.git('rev-parse', 'main'), t.person.head());
  });

  it("answers a fork whose branch is named main with a patch, and leaves the repository's main alone", async () => {
    const main = t.person.head();
    const on = fork();
    t.person.commit({ 'later.md': 'after the request\n' });
    t.person.git('push', 'origin', 'HEAD:refs/pull/7/head');

    const { branches, start } = await look(on);
    assert.deepEqual([branches, start], [{ main }, on.fork?.head]);
    assert.equal((await t.mirror.inspect(on, start)).empty, true);
    worker.git('reset', '--hard', start);
    const commit = worker.commit({ 'fork.md': 'mended\n', 'logo.png': Buffer.from([0, 255]) });

    assert.equal((await deliver({ ...on, branch: 'patch-1' })).kind, 'rejected');
    assert.equal(t.remote.git('for-each-ref', '--format=%(objectname)', 'refs/heads'), main);
    const { change, empty } = await t.mirror.inspect(on, commit);
    assert.deepEqual([change.commits.length, change.files, change.lines, empty], [1, 2, 2, false]);
    t.person.git('reset', '--hard', start);
    t.person.raw(['apply', '--index'], await t.mirror.patch(on, commit));
    assert.equal(t.person.git('write-tree'), worker.git('rev-parse', 'HEAD^{tree}'));
  });

  it("finds a fork's pinned head after a force push", async () => {
    const on = fork();
    t.person.git('commit', '--amend', '-m', 'Rewritten');
    t.person.git('push', '--force', 'origin', 'HEAD:refs/pull/7/head');
    assert.equal((await look(on)).start, on.fork?.head);
  });

  it("lets go of a fork's pin once no line needs it", async () => {
    const on = fork();
    await look(on);
    const pins = () =>
      new Checkout(join(t.dir, 'mirror')).git('for-each-ref', '--format=%(objectname)', 'refs/pinned');
    await t.mirror.keepOnly(async () => [on]);
    assert.equal(pins(), on.fork?.head);
    await t.mirror.keepOnly(async () => [line]);
    assert.deepEqual([pins(), readdirSync(join(t.dir, 'mirror/seen'))], ['', []]);
  });

  it('recovers from a kill: stale locks, and a half-made directory', async () => {
    await look();
    const kept = new Checkout(join(t.dir, 'mirror'));
    kept.write({ 'config.lock': '', 'refs/origin/main.lock': '', 'transit/half': '', HEAD: null });
    const main = t.person.commit({ 'a.md': 'a\n' });
    t.person.push('main');
    assert.equal((await look(line, [], await t.open())).start, main);
    assert.equal(existsSync(join(kept.dir, 'transit/half')), false);

    rmSync(kept.dir, { recursive: true });
    mkdirSync(join(kept.dir, 'refs'), { recursive: true });
    assert.equal((await look(line, [], await t.open())).start, main);
  });

  it("ignores the operator's git settings", async () => {
    new Checkout(t.dir).write({ 'operator.gitconfig': `[url "/nowhere"]\ninsteadOf = ${t.remote.dir}\n` });
    const before = { ...process.env };
    process.env.GIT_CONFIG_GLOBAL = join(t.dir, 'operator.gitconfig');
    try {
      assert.equal((await look()).start, t.person.head());
    } finally {
      delete process.env.GIT_CONFIG_GLOBAL;
      Object.assign(process.env, before);
    }
  });
});
