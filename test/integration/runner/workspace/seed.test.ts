import assert from 'node:assert/strict';
import { existsSync, readdirSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { openSandbox, type Sandbox } from '../../../../src/runner/sandbox/index.ts';
import { Workspace } from '../../../../src/runner/workspace/index.ts';
import { Seed } from '../../../../src/runner/workspace/seed.ts';
import { eventually } from '../../../support/eventually.ts';
import { Checkout, line, never, openRemote, type TestRemote } from '../../git/remote.ts';

const allowance = { timeout: 30_000, access: { env: {}, hosts: [], readable: [] } };

describe('a later clone', () => {
  let t: TestRemote;
  let sandbox: Sandbox;
  let seed: Seed;

  beforeEach(async () => {
    t = await openRemote();
    sandbox = await openSandbox({ kind: 'none', dir: join(t.dir, 'sandbox'), hidden: [], mounts: [] });
    seed = new Seed(join(t.dir, 'seed'));
  });
  afterEach(async () => {
    await sandbox.close();
    t.remove();
  });

  async function clone(name: string, branch = name, handedIn?: string) {
    const workspace = new Workspace({ root: join(t.dir, name), sandbox });
    let had: string[] = [];
    const fetch = (have: string[]) => t.mirror.commits({ ...line, branch }, (had = have), handedIn);
    await workspace.prepare({ ...allowance, fetch, seed }, never);
    return { had, workspace, repo: new Checkout(workspace.repo) };
  }

  const packsOf = (ticket: string) =>
    readdirSync(join(t.dir, ticket, 'history/pack')).map((file) => join(t.dir, ticket, 'history/pack', file));

  it('asks only for what is new, shares the rest on disk, and outlasts the first and the seed', async () => {
    const base = t.person.head();
    const first = await clone('T-1');
    const shared = packsOf('T-1').map((file) => statSync(file).ino);
    const newer = t.person.commit({ 'install.md': 'install\n' });
    t.person.push('main');

    const { had, repo } = await clone('T-2');

    assert.deepEqual([had, repo.head()], [[base], newer]);
    assert.deepEqual(
      shared.filter((inode) => !packsOf('T-2').some((file) => statSync(file).ino === inode)),
      [],
    );
    assert.deepEqual((await clone('T-3')).had, [newer]);
    await Promise.all([first.workspace.remove(), seed.drop()]);
    assert.equal(repo.git('fsck', '--full'), '');
  });

  it('holds nothing that was forced off the default branch', async () => {
    const earlier = t.person.head();
    const leak = t.person.commit({ 'leak.md': 'x\n' });
    t.person.push('main');
    await clone('T-1');
    t.remote.git('update-ref', 'refs/heads/main', earlier);

    const { repo } = await clone('T-2');

    assert.throws(() => repo.git('cat-file', '-e', leak));
  });

  it('gives a check its history, and finds that again after the state directory has moved', async () => {
    await clone('T-1');
    renameSync(join(t.dir, 'T-1'), join(t.dir, 'moved'));
    const { workspace, repo } = await clone('moved', 'T-1');
    repo.commit({ 'install.md': 'install\n' });
    const commit = await workspace.handIn((head, bundle) => t.mirror.takeIn('T-1', line, head, bundle));
    const have = await workspace.sharedTips();
    assert.deepEqual(have, [t.person.head()]);

    const bundle = await t.mirror.bundle(commit, have);
    const result = await workspace.check(
      { ...allowance, commit, bundle, command: 'git show HEAD^:install.md' },
      never,
    );

    assert.deepEqual(result, { passed: true, output: 'instal\n' });
  });

  it("holds nothing of another ticket's", async () => {
    const theirs = t.person.commit({ 'theirs.md': 'x\n' });
    t.person.push('T-1');
    assert.equal((await clone('T-1')).repo.head(), theirs);

    const { repo } = await clone('T-2');

    assert.throws(() => repo.git('cat-file', '-e', theirs));
  });

  it('is made at the next try when the seed was deleted', async () => {
    await clone('T-1');
    rmSync(join(t.dir, 'seed'), { recursive: true });

    await assert.rejects(clone('T-2'), /ENOENT/);

    assert.equal((await clone('T-2')).repo.head(), t.person.head());
  });

  it('starts from nothing once the seed has expired, which frees its disk', async () => {
    seed = new Seed(join(t.dir, 'seed'), 1);
    await clone('T-1');

    await eventually(() => !existsSync(join(t.dir, 'seed')));

    assert.deepEqual((await clone('T-2')).had, []);
  });

  it('passes what it handed in to the first, when the ticket moves back', async () => {
    await clone('here', 'T-1');
    const { workspace, repo } = await clone('there', 'T-1');
    repo.commit({ 'install.md': 'install\n' });
    const handedIn = await workspace.handIn((commit, bundle) => t.mirror.takeIn('T-1', line, commit, bundle));

    assert.equal((await clone('here', 'T-1', handedIn)).repo.head(), handedIn);
  });
});
