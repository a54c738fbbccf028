import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { type Checkout, line, never, openRemote, type TestRemote, token } from './remote.ts';

const WORKFLOW = '.github/workflows/ci.yml';
const numbered = (count: number) => Array.from({ length: count }, (_, n) => `line ${n}\n`).join('');

describe('inspecting a commit', () => {
  let t: TestRemote;
  let worker: Checkout;
  beforeEach(async () => {
    t = await openRemote();
    t.person.commit({ [WORKFLOW]: numbered(20) });
    t.person.push('main');
    worker = t.clone('worker');
  });
  afterEach(() => t.remove());

  async function inspect(on = line, mirror = t.mirror) {
    (await mirror.commits(on, [])).bundle?.destroy();
    const { commit, bundle } = await mirror.takeIn('T-1', on, worker.head(), worker.bundle('HEAD'));
    bundle?.destroy();
    const { change, ...standing } = await mirror.inspect(on, commit);
    return { ...change, ...standing, paths: change.commits.map(({ paths }) => paths) };
  }

  it('says that no try can deliver a commit that the mirror lacks, or one whose base is gone', async () => {
    await assert.rejects(t.mirror.inspect(line, 'a'.repeat(40)), { lacks: 'commit' });
    await assert.rejects(t.mirror.inspect({ ...line, base: 'deleted' }, worker.head()), { lacks: 'base' });
  });

  it('finds nothing in the base itself', async () => {
    const { commits, files, empty, landed, diverged } = await inspect();
    assert.deepEqual([commits, files, empty, landed, diverged], [[], 0, true, false, false]);
  });

  it('gives both names of a rename, and a file that was added and then removed', async () => {
    worker.commit({ [WORKFLOW]: null, 'moved.yml': numbered(20) });
    worker.commit({ 'passing.txt': 'x\n' });
    worker.commit({ 'passing.txt': null });
    const { paths, files, lines, empty } = await inspect();
    assert.deepEqual(paths, [[WORKFLOW, 'moved.yml'], ['passing.txt'], ['passing.txt']]);
    assert.deepEqual([files, lines, empty], [1, 0, false]);
  });

  it('counts binary files, submodules and odd names, whatever .gitattributes says', async () => {
    const odd = ['-rf', '1\t2\tx', 'a\nb "c"', '说明.md'];
    worker.write(Object.fromEntries(odd.map((name) => [name, `${name.length}\n`])));
    worker.write({ '.gitattributes': '* binary\n', 'logo.png': Buffer.from([0, 1, 2]) });
    worker.git('add', '-A');
    worker.git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},vendor`);
    worker.git('commit', '-m', 'Odd');
    const { paths, files, lines } = await inspect();
    assert.deepEqual(paths[0].toSorted(), [...odd, '.gitattributes', 'logo.png', 'vendor'].sort());
    assert.deepEqual([files, lines], [7, 6]);
  });

  it('leaves out a merged-in base that gained 5 MB and a workflow edit', async () => {
    worker.commit({ 'notes.md': numbered(10) });
    t.person.commit({ 'big.txt': randomBytes(2.5e6).toString('hex'), [WORKFLOW]: 'new\n' });
    t.person.push('main');
    worker.pull('main');
    const { paths, files, lines } = await inspect();
    assert.deepEqual([paths, files, lines], [[['notes.md'], []], 1, 10]);
  });

  it('sees an edit hidden in a merge', async () => {
    worker.commit({ 'notes.md': 'x\n' });
    t.person.commit({ 'other.md': 'y\n' });
    t.person.push('main');
    worker.pull('main', '--no-commit');
    worker.commit({ [WORKFLOW]: 'hidden\n' });
    assert.deepEqual((await inspect()).paths, [['notes.md'], [WORKFLOW]]);
  });

  it("sees a merge that drops the base's edit", async () => {
    worker.commit({ 'notes.md': 'x\n' });
    t.person.commit({ [WORKFLOW]: 'stricter\n' });
    t.person.push('main');
    worker.pull('main', '--strategy=ours');
    assert.deepEqual((await inspect()).paths, [['notes.md'], [WORKFLOW]]);
  });

  it('counts a conflict as an edit, even where the outcome is the side that git left there', async () => {
    worker.commit({ 'install.md': 'install\n' });
    t.person.commit({ 'install.md': null });
    t.person.push('main');
    assert.throws(() => worker.pull('main'));
    worker.commit({});
    assert.deepEqual((await inspect()).paths, [['install.md'], ['install.md']]);
  });

  it("counts all of Steward's commits on a person's pull request, and none of theirs", async () => {
    t.person.commit({ 'theirs.md': numbered(500), [WORKFLOW]: 'theirs\n' });
    t.person.push(line.branch);
    worker.pull(line.branch);
    assert.equal((await inspect()).empty, true);

    worker.commit({ 'first.md': numbered(3) });
    worker.push(line.branch);
    t.person.pull(line.branch);
    t.person.commit({ 'more.md': numbered(400) });
    t.person.push(line.branch);
    t.person.git('checkout', '--detach', 'origin/main');
    t.person.commit({ 'base.md': numbered(300) });
    t.person.push('main');
    worker.commit({ 'second.md': numbered(4) });
    assert.equal((await inspect()).diverged, true);

    worker.pull(line.branch);
    worker.pull('main');
    const { paths, files, lines, diverged } = await inspect();
    assert.deepEqual([paths, files, lines, diverged], [[['second.md'], [], []], 2, 7, false]);
  });

  it('has nothing left to push once the commit has landed', async () => {
    worker.commit({ 'install.md': 'install\n' });
    await inspect();
    await t.mirror.push(line, worker.head(), never);
    const { commits, lines, landed, empty } = await inspect();
    assert.deepEqual([commits, lines, landed, empty], [[], 2, true, false]);
  });

  it('finds a secret in a file, a binary, a path or a message, also when it is removed later', async () => {
    const secret = 'first-half\nsecond-half';
    const mirror = await t.open({ secrets: [secret, 'sk-in-a-name', ''] });
    worker.commit({ 'key.pem': `${secret}\n` });
    worker.commit({ 'key.pem': null });
    worker.commit({ 'blob.bin': Buffer.concat([Buffer.alloc(200_000), Buffer.from(secret)]) });
    worker.commit({ 'sk-in-a-name.txt': '' });
    worker.commit({}, `Use ${token}`);
    worker.commit({ 'plain.md': 'first-half\n' });
    const { commits } = await inspect(line, mirror);
    assert.deepEqual(
      commits.map(({ showsSecret }) => showsSecret),
      [true, false, true, true, true, false],
    );
  });
});
