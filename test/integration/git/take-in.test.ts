import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { setTimeout } from 'node:timers/promises';
import fs, { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { checkGit, HandInRefused } from '../../../src/git/mirror.ts';
import { Checkout, committer, line, openRemote, type TestRemote } from './remote.ts';

describe('taking a commit in', () => {
  let t: TestRemote;
  let worker: Checkout;
  let kept: Checkout;
  beforeEach(async () => {
    t = await openRemote();
    worker = t.clone('worker');
    kept = new Checkout(join(t.dir, 'mirror'));
  });
  afterEach(() => t.remove());

  async function handIn(mirror = t.mirror, commit = worker.head()) {
    worker.git('update-ref', 'refs/out', commit);
    const sealed = await mirror.takeIn('T-1', line, commit, worker.bundle('refs/out', '^origin/main'));
    if (sealed.bundle) await worker.unbundle(sealed.bundle);
    return sealed.commit;
  }

  it("keeps the id of a commit that is Steward's already", async () => {
    const commit = worker.commit({ 'a.md': 'a\n' }, 'Fix 说明\n\nBecause.');
    assert.equal(await handIn(), commit);
  });

  it("attributes new commits to Steward, and leaves a person's pushed commit alone", async () => {
    const theirs = t.person.commit({ 'theirs.md': 'x\n' }, 'Fixes #1');
    t.person.push(line.branch);
    const first = worker.commit({ 'a.md': 'a\n' });
    worker.git('config', 'user.email', 'owner@example.com');
    worker.commit({ 'b.md': 'b\n' }, 'Fixes #2');
    worker.pull(line.branch);
    const mirror = await t.open({ defuse: (message) => message.replaceAll('Fixes #', 'See #') });

    const sealed = await handIn(mirror);

    const log = worker.git('log', '--first-parent', '--format=%ae %ce', `origin/main..${sealed}`);
    assert.deepEqual(log.split('\n'), Array(3).fill(`${committer.email} ${committer.email}`));
    assert.equal(worker.git('log', '-1', '--format=%s', `${sealed}^`), 'See #2');
    assert.equal(worker.git('rev-parse', `${sealed}^2`, `${sealed}~2`), `${theirs}\n${first}`);
    assert.equal(worker.git('diff', 'HEAD', sealed), '');
    assert.equal(await handIn(mirror), sealed);
    assert.equal(await handIn(mirror, sealed), sealed);
  });

  it('signs once, also what was sealed before signing was set', async () => {
    const key = join(t.dir, 'key');
    execFileSync('ssh-keygen', ['-q', '-t', 'ecdsa', '-N', '', '-f', key]);
    writeFileSync(`${key}.allowed`, `${committer.email} ${readFileSync(`${key}.pub`, 'utf8')}`);
    worker.commit({ 'a.md': 'a\n' });
    worker.commit({ 'b.md': 'b\n' });
    await handIn();
    const mirror = await t.open({ signing: { format: 'ssh', key } });

    const sealed = await handIn(mirror);

    worker.git('config', 'gpg.ssh.allowedSignersFile', `${key}.allowed`);
    assert.equal(worker.git('log', '--format=%G?', `origin/main..${sealed}`), 'G\nG');
    assert.equal(await handIn(mirror), sealed);
    assert.equal(await handIn(mirror, sealed), sealed);
  });

  it('refuses to open with a key that cannot sign', async () => {
    const signing = { format: 'ssh', key: join(t.dir, 'missing') } as const;
    await assert.rejects(checkGit(join(t.dir, 'trial'), signing), {
      name: 'SetupError',
      message: /Cannot sign commits/,
    });
  });

  it('takes no ref name from a bundle, and forgets only the ticket named', async () => {
    const commit = worker.commit({ 'a.md': 'a\n' });
    worker.git('update-ref', 'refs/origin/main', commit);
    await t.mirror.takeIn('T-1', line, commit, worker.bundle('refs/origin/main', 'main'));
    await t.mirror.takeIn('T-10', line, commit, undefined);
    await t.mirror.forget('T-1');
    assert.equal(
      kept.git('for-each-ref', '--format=%(refname) %(objectname)'),
      `refs/origin/main ${t.person.head()}\nrefs/tickets/T-10/commits/${commit} ${commit}`,
    );
  });

  it('works while the remote is down', async () => {
    (await t.mirror.commits(line, [])).bundle?.destroy();
    const offline = await t.open({ remote: () => Promise.reject(new Error('down')) });
    const commit = worker.commit({ 'a.md': 'a\n' });
    assert.equal(await handIn(offline), commit);
  });

  it('refuses junk, a bundle cut short, a missing commit and an oversized bundle', async () => {
    const commit = worker.commit({ 'big.bin': randomBytes(50_000) });
    const whole = await buffer(worker.bundle('HEAD'));
    const takeIn = (id: string, bytes?: Buffer, mirror = t.mirror) =>
      mirror.takeIn('T-1', line, id, bytes && Readable.from([bytes]));

    await assert.rejects(takeIn(commit, Buffer.from('junk')), HandInRefused);
    await assert.rejects(takeIn(commit, whole.subarray(0, -100)), HandInRefused);
    await assert.rejects(takeIn(commit), HandInRefused);
    await assert.rejects(takeIn('--all'), HandInRefused);
    await assert.rejects(takeIn(commit, whole, await t.open({ maxBundleBytes: 10_000 })), /over 10000 bytes/);
    assert.deepEqual(readdirSync(join(kept.dir, 'transit')), []);
    assert.equal((await takeIn(commit, whole)).commit, commit);
  });

  it('leaves no file of content that is refused at its first bytes', async () => {
    const commit = worker.commit({ 'a.md': 'a\n' });
    const mirror = await t.open({ maxBundleBytes: 1 });
    const tooLong = () => Readable.from([Buffer.from('too long')]);

    // A file that is opened late outlives its removal.
    const { open } = fs;
    const opening = [];
    fs.open = (...args) =>
      void opening.push(
        setTimeout(100).then(
          () =>
            new Promise((opened) =>
              open(...args.slice(0, -1), (...result) => opened(args.at(-1)(...result))),
            ),
        ),
      );
    try {
      await assert.rejects(mirror.takeIn('T-1', line, commit, tooLong()), HandInRefused);
      await assert.rejects(mirror.lfs.takeIn({ oid: '0'.repeat(64), size: 1 }, tooLong()), HandInRefused);
    } finally {
      fs.open = open;
    }
    await Promise.all(opening);

    assert.deepEqual(readdirSync(join(kept.dir, 'transit')), []);
  });

  it('refuses a tree that holds a .git entry', async () => {
    const blob = worker.git('rev-parse', 'HEAD:install.md');
    const tree = worker.raw(['mktree'], `100644 blob ${blob}\t.git\n`).toString().trim();
    const commit = worker.git('commit-tree', '-p', 'HEAD', '-m', 'Bad', tree);
    await assert.rejects(handIn(t.mirror, commit), { name: 'HandInRefused', message: /hasDotgit/ });
  });
});
