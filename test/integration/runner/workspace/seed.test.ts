import assert from 'node:assert/strict';
import { chmodSync, existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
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

  it('asks only for what is new, and is whole whatever was done to the first', async () => {
    const base = t.person.head();
    const packs = join((await clone('T-1')).repo.dir, '.git/objects/pack');
    for (const file of readdirSync(packs)) {
      chmodSync(join(packs, file), 0o600);
      writeFileSync(join(packs, file), 'spoilt');
    }
    const newer = t.person.commit({ 'install.md': 'install\n' });
    t.person.push('main');

    const { had, repo } = await clone('T-2');

    assert.deepEqual([had, repo.head()], [[base], newer]);
    assert.equal(repo.git('fsck', '--full'), '');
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
