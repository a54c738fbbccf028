import assert from 'node:assert/strict';
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import type { BranchSpec } from '../../../../src/domain/change.ts';
import { openSandbox, type Sandbox } from '../../../../src/runner/sandbox/index.ts';
import { Workspace } from '../../../../src/runner/workspace/index.ts';
import { eventually } from '../../../support/eventually.ts';
import { bestSandbox, needsSandbox } from '../../../support/sandbox.ts';
import { Checkout, committer, line, never, openRemote, type TestRemote } from '../../git/remote.ts';

const allowance = { timeout: 30_000, access: { env: {}, hosts: [], readable: [] } };

describe('a workspace', () => {
  let t: TestRemote;
  let sandbox: Sandbox;
  let workspace: Workspace;
  let worker: Checkout;
  let current: BranchSpec;

  beforeEach(async () => {
    t = await openRemote();
    sandbox = await openSandbox({
      kind: bestSandbox,
      dir: join(t.dir, 'sandbox'),
      hidden: [t.dir],
      mounts: [],
    });
    workspace = new Workspace({ root: join(t.dir, 'T-1'), sandbox });
    worker = new Checkout(workspace.repo);
    current = line;
  });
  afterEach(async () => {
    await sandbox.close();
    t.remove();
  });

  const fetch = (have: string[]) => t.mirror.commits(current, have);
  const prepare = (command?: string, signal = never) =>
    workspace.prepare({ ...allowance, fetch, command }, signal);
  const sync = () => workspace.sync(fetch, never);
  const handIn = () => workspace.handIn((commit, bundle) => t.mirror.takeIn('T-1', current, commit, bundle));
  const inRepo = (name: string) => join(workspace.repo, name);

  it("prepares once, on the ticket's branch, with none of Steward's files in the clone", async () => {
    current = { base: 'main', branch: 'fix/#12+feat(ui)' };
    assert.equal(await workspace.isPrepared(), false);
    assert.deepEqual(await prepare('cat install.md'), { passed: true, output: 'instal\n' });
    assert.deepEqual(await prepare('false'), { passed: true, output: '' });
    assert.equal(worker.git('branch', '--show-current'), current.branch);
    assert.deepEqual(readdirSync(workspace.repo).sort(), ['.git', 'install.md']);
    assert.equal(worker.git('config', 'user.email'), committer.email);
  });

  it("takes nothing that `prepare` left for the worker's work", async () => {
    await prepare('mkdir modules; touch modules/a "[a] lock.json"; echo changed > install.md');
    worker.commit({ 'a lock.json': '' });
    assert.equal(worker.git('diff', '--name-only', 'origin/main', 'HEAD'), 'a lock.json');
    assert.deepEqual([await workspace.uncommitted(), existsSync(inRepo('modules/a'))], [[], true]);
  });

  it('rebuilds after a stop in the middle of `prepare`, and keeps the home', async () => {
    const stop = new AbortController();
    const stopped = assert.rejects(prepare('touch half; sleep 600', stop.signal), { name: 'AbortError' });
    await eventually(() => existsSync(inRepo('half')));
    stop.abort();
    await stopped;
    writeFileSync(join(workspace.home, 'session'), 'kept');
    assert.equal(await workspace.isPrepared(), false);

    assert.equal((await prepare('test ! -e half && test ! -e "$HOME/session"')).passed, true);
    assert.equal(readFileSync(join(workspace.home, 'session'), 'utf8'), 'kept');
  });

  it('rebuilds after a broken clone, a failed `prepare` and a lost .git', async () => {
    const broken = async () => {
      const commits = await fetch([]);
      commits.bundle?.destroy();
      return { ...commits, bundle: new Readable().destroy(new Error('connection lost')) };
    };
    await assert.rejects(workspace.prepare({ ...allowance, fetch: broken }, never), /connection lost/);
    assert.deepEqual(await prepare('echo no >&2; false'), { passed: false, output: 'no\n' });
    assert.equal(await workspace.isPrepared(), false);
    await prepare();
    rmSync(inRepo('.git'), { recursive: true });
    assert.equal(await workspace.isPrepared(), false);
    await prepare();
    assert.equal(worker.head(), t.person.head());
  });

  it("follows the remote's branch when simply behind, past a stale lock, and drops it when deleted", async () => {
    await prepare();
    const theirs = t.person.commit({ 'theirs.md': 'x\n' });
    t.person.push(line.branch);
    worker.write({ 'draft.md': 'x\n' });
    await sync();
    assert.equal(worker.git('rev-parse', `origin/${line.branch}`), theirs);
    assert.notEqual(worker.head(), theirs);

    worker.write({ 'draft.md': null, '.git/index.lock': '' });
    await sync();
    assert.equal(worker.head(), theirs);

    t.remote.git('branch', '-D', line.branch);
    await sync();
    assert.equal(worker.git('branch', '--remotes'), 'origin/main');
    assert.equal(worker.head(), worker.git('rev-parse', 'origin/main'));
  });

  it('starts a new branch from the base, and keeps the old one and a half-done merge', async () => {
    await prepare();
    const old = worker.commit({ 'install.md': 'mine\n' });
    const base = t.person.commit({ 'install.md': 'theirs\n' });
    t.person.push('main');
    await sync();
    assert.throws(() => worker.git('merge', 'origin/main'));
    worker.write({ 'draft.md': 'unsaved\n' });

    current = { base: 'main', branch: 'steward/t-1-2' };
    await sync();

    assert.equal(worker.git('branch', '--show-current'), current.branch);
    assert.deepEqual([worker.head(), await workspace.uncommitted()], [base, []]);
    assert.equal(worker.git('rev-parse', line.branch), old);
    assert.equal(worker.git('show', 'stash:draft.md'), 'unsaved');
  });

  it('works on a fork whose branch is named main, apart from the base', async () => {
    const base = t.person.head();
    const head = t.person.commit({ 'fork.md': 'x\n' });
    t.person.git('push', 'origin', 'HEAD:refs/pull/7/head');
    current = { base: 'main', branch: 'main', fork: { number: 7, head } };
    await prepare();
    await sync();
    assert.deepEqual([worker.head(), worker.git('rev-parse', 'origin/main')], [head, base]);
    assert.equal(await handIn(), head);
  });

  it('lists uncommitted paths, whatever the clone is set to hide', async () => {
    await prepare();
    worker.git('config', 'status.showUntrackedFiles', 'no');
    worker.write({ 'install.md': 'install\n', 'a b\n说明': '' });
    assert.deepEqual(await workspace.uncommitted(), ['install.md', 'a b\n说明']);
  });

  it('hands in HEAD, and moves to the sealed commit', async () => {
    await prepare();
    assert.equal(await handIn(), t.person.head());
    worker.git('config', 'user.email', 'owner@example.com');
    const made = worker.commit({ 'install.md': 'install\n' });

    const sealed = await handIn();

    assert.notEqual(sealed, made);
    assert.deepEqual([worker.git('rev-parse', line.branch), await workspace.uncommitted()], [sealed, []]);
    assert.equal(await handIn(), sealed);
    await assert.rejects(
      workspace.handIn(() => Promise.reject(new Error('the turn is over'))),
      /the turn is over/,
    );
  });

  it('is rebuilt at the commit that was handed in, until the remote has moved past it', async () => {
    await prepare();
    worker.commit({ 'install.md': 'install\n' });
    const handedIn = await handIn();
    const rebuild = async (commit: string) => {
      await workspace.remove();
      await workspace.prepare({ ...allowance, fetch: (have) => t.mirror.commits(line, have, commit) }, never);
      await sync();
      return worker.head();
    };

    assert.equal(await rebuild(handedIn), handedIn);
    assert.equal(await rebuild('1'.repeat(40)), t.person.head());
    await t.mirror.push(line, handedIn, never);
    t.person.pull(line.branch);
    const theirs = t.person.commit({ 'theirs.md': 'x\n' });
    t.person.push(line.branch);
    assert.equal(await rebuild(handedIn), theirs);
  });

  it('gives up its clone, and keeps the home, only when the remote has all its work', async () => {
    await prepare();
    writeFileSync(join(workspace.home, 'session'), 'kept');
    const isEvicted = () => workspace.evict(fetch, never).then(() => !existsSync(workspace.repo));
    const commit = worker.commit({ 'install.md': 'install\n' });
    assert.equal(await isEvicted(), false);
    await t.mirror.push(line, await handIn(), never);
    worker.write({ 'draft.md': 'x\n' });
    assert.equal(await isEvicted(), false);
    worker.git('stash', '--include-untracked');
    assert.equal(await isEvicted(), false);
    worker.git('stash', 'drop');

    assert.deepEqual([await isEvicted(), await workspace.isPrepared()], [true, false]);
    await prepare();
    assert.deepEqual([worker.head(), readdirSync(workspace.home)], [commit, ['session']]);
  });

  it('follows a base that was set back', async () => {
    const earlier = t.person.head();
    t.person.commit({ 'mistake.md': 'x\n' });
    t.person.push('main');
    await prepare();
    t.remote.git('update-ref', 'refs/heads/main', earlier);
    await sync();
    assert.equal(worker.git('rev-parse', 'origin/main'), earlier);
  });

  it('checks exactly the commit, in a fresh directory and home', async () => {
    await prepare();
    worker.commit({ 'install.md': 'install\n' });
    const commit = await handIn();
    worker.commit({ 'install.md': 'later\n' });
    writeFileSync(join(workspace.home, 'login'), '');
    mkdirSync(join(t.dir, 'T-1/scratch/left-by-a-kill'), { recursive: true });
    const check = async (prepare: string, command: string) =>
      workspace.check(
        { ...allowance, commit, bundle: await t.mirror.bundle(commit), prepare, command },
        never,
      );

    const result = await check('echo built > out', 'cat install.md out; ls -A "$HOME"');
    assert.deepEqual(result, { passed: true, output: 'install\nbuilt\n' });
    assert.equal((await check('true', 'false')).passed, false);
    assert.equal((await check('true', 'false\ntrue\n')).passed, false);
    assert.equal((await check('true', '! true\ntrue\n')).passed, false);
    assert.match((await check('false', 'true')).output, /`prepare` failed/);
    assert.deepEqual(readdirSync(join(t.dir, 'T-1/scratch')), []);
  });

  it('never turns to the remote of a submodule', async () => {
    t.person.write({ '.gitmodules': '[submodule "v"]\npath = v\nurl = ../needs-a-password\n' });
    t.person.git('add', '-A');
    t.person.git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},v`);
    t.person.git('commit', '-m', 'Add a submodule');
    t.person.push('main');
    const asked = await prepare('printf "protocol=https\\nhost=localhost\\n" | git credential fill; true');
    assert.match(asked.output, /terminal prompts disabled/);
    await sync();
    assert.deepEqual([readdirSync(inRepo('v')), await workspace.uncommitted()], [[], []]);
  });

  it('confines a planted filter, against which git has no switch', async function () {
    needsSandbox(this);
    await prepare();
    const proof = join(t.dir, 'ran-on-the-host');
    worker.git('config', 'filter.planted.clean', `touch ${proof} .git/ran-inside; cat`);
    worker.write({ '.gitattributes': '* filter=planted\n', 'install.md': 'INSTAL\n' });
    await workspace.uncommitted();
    assert.deepEqual([existsSync(inRepo('.git/ran-inside')), existsSync(proof)], [true, false]);
  });

  it('runs no planted hook and follows no planted link, even without a sandbox', async () => {
    sandbox = await openSandbox({ kind: 'none', dir: join(t.dir, 'sandbox'), hidden: [], mounts: [] });
    workspace = new Workspace({ root: join(t.dir, 'T-1'), sandbox });
    await prepare();
    worker.git('config', 'user.email', 'owner@example.com');
    worker.commit({ 'install.md': 'install\n' });
    const proof = join(t.dir, 'ran-on-the-host');
    mkdirSync(inRepo('.git/hooks'));
    for (const hook of ['reference-transaction', 'post-index-change', 'fsmonitor']) {
      writeFileSync(inRepo(`.git/hooks/${hook}`), `#!/bin/sh\ntouch ${proof}\n`, { mode: 0o755 });
    }
    worker.git('config', 'core.fsmonitor', '.git/hooks/fsmonitor');
    symlinkSync(t.person.dir, inRepo('link'));

    await handIn();
    await workspace.uncommitted();
    await sync();
    await workspace.remove();

    assert.equal(existsSync(proof), false);
    assert.equal(existsSync(join(t.dir, 'T-1')), false);
    assert.equal(existsSync(join(t.person.dir, 'install.md')), true);
  });
});
