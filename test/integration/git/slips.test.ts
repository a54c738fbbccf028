import assert from 'node:assert/strict';
import { line, openRemote } from './remote.ts';

const example = 'A conflict:\n<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> origin/main\n';

describe('slips in a change', () => {
  let t, worker;
  beforeEach(async () => {
    t = await openRemote();
    t.person.commit({ 'guide.md': `Title\n${example}end\n` });
    t.person.push('main');
    worker = t.clone('worker');
  });
  afterEach(() => t.remove());

  async function inspect() {
    (await t.mirror.commits(line, [])).bundle?.destroy();
    const { commit } = await t.mirror.takeIn('T-1', line, worker.head(), worker.bundle('HEAD'));
    return t.mirror.inspect(line, commit);
  }
  const marked = async () => (await inspect()).slips.conflictMarkers;
  function conflictWithBase(ours, theirs, ...options) {
    worker.commit(ours);
    t.person.commit(theirs);
    t.person.push('main');
    assert.throws(() => worker.pull('main', ...options));
  }

  it('passes files that are about conflict markers, and a declared submodule', async () => {
    worker.write({ '.gitmodules': '[submodule "v"]\npath = a lib\nurl = ../v\n' });
    worker.commit({
      'new.md': example,
      'install.md': `instal\n=======\n${example.replace('origin/main', 'topic')}`,
      'guide.md': example.repeat(2),
    });
    worker.git('update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},a lib`);
    worker.git('commit', '-m', 'Submodule');
    assert.deepEqual((await inspect()).slips, { conflictMarkers: [], gitlinks: [], restored: [] });
  });

  it('finds what is left of a conflict in such a file, until it is gone', async () => {
    conflictWithBase({ 'guide.md': `Mine\n${example}end\n` }, { 'guide.md': `Yours\n${example}end\n` });
    worker.commit({ 'guide.md': `Mine\n>>>>>>> 1a2b3c4\n${example}end\n` });
    assert.deepEqual(await marked(), ['guide.md']);
    worker.commit({ 'guide.md': `Mine\n${example}end\n` });
    assert.deepEqual(await marked(), []);
  });

  it('finds the markers of a conflict that left no merge commit', async () => {
    conflictWithBase({ 'install.md': 'mine\r\n' }, { 'install.md': 'yours\r\n' }, '--squash');
    worker.commit({});
    assert.deepEqual(await marked(), ['install.md']);
  });

  it("finds git's markers by their label, in a file that has moved, and inside an old code fence", async () => {
    const fenced = (text) => `\`\`\`\n${text}\n\`\`\`\n`;
    t.person.commit({ 'code.md': fenced('a'), 'old.md': 'a\n' });
    t.person.push('main');
    worker.pull('main');
    conflictWithBase(
      { 'code.md': fenced('b'), 'old.md': 'b\n' },
      { 'code.md': fenced('c'), 'old.md': 'c\n' },
    );
    const block = (label) => `<<<<<<< HEAD\n=======\nnew\n>>>>>>> ${label}\n`;
    worker.commit({});
    worker.git('mv', 'old.md', 'moved.md');
    worker.commit({});
    assert.deepEqual(await marked(), ['code.md', 'moved.md']);

    worker.git('reset', '--soft', 'HEAD~1^2');
    worker.commit({
      'code.md': fenced(block('origin/main')),
      'moved.md': block(`origin/${line.branch}`),
      'install.md': block('1a2b3c4 (Fix it)'),
      'stash.md': block('Stashed changes'),
    });
    assert.deepEqual(await marked(), ['code.md', 'install.md', 'moved.md', 'stash.md']);
  });

  it('passes an example in a new code fence, a moved guide, and a heading in a resolved conflict', async () => {
    conflictWithBase({ 'install.md': 'mine\n' }, { 'install.md': 'ours\n' });
    const resolved = 'ours\n\nLicense\n=======\n';
    worker.commit({ 'install.md': resolved });
    worker.git('mv', 'guide.md', 'manual.md');
    worker.commit({ 'install.md': `${resolved}\n~~~text\n${example}~~~\n` });
    assert.deepEqual(await marked(), []);
  });

  it('sees no change in what the base has gained by itself', async () => {
    worker.commit({ 'install.md': 'install\n' });
    t.person.commit({ 'install.md': 'install\n', 'other.md': 'x\n' });
    t.person.push('main');
    assert.equal((await inspect()).leavesBaseAsItIs, true);
  });
});
