import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { DependencyStore } from '../../../../src/runner/workspace/dependencies/store.ts';
import { needsSandbox } from '../../../support/sandbox.ts';
import { line, never } from '../../git/remote.ts';
import { openFixture } from '../sandbox/fixture.ts';
import { scriptedRigs } from '../scripted-rig.ts';

/** Downloads what `wanted` names, and installs a program that names its own place, as a virtual environment does. */
const prepare = `
  name=$(cat wanted)
  [ -e ~/.cache/$name ] || { echo "downloading $name" | tee downloaded; mkdir -p ~/.cache; echo "$name" > ~/.cache/$name; }
  mkdir ~/installed modules
  cp ~/.cache/$name modules/it
  echo "cat $PWD/modules/it" > modules/run
  git config hooks.installed yes
  echo "installed $name for $TARGET"`;

describe("a repository's dependencies", () => {
  before(function () {
    needsSandbox(this);
  });
  const open = scriptedRigs({ kind: 'bubblewrap', prepared: false, budgets: { jobAnswer: 60_000 } });

  async function openProject() {
    const check = '[ ! -e downloaded ] && echo "checked $(sh modules/run) for $TARGET"';
    const rig = await open({ workspace: { prepare, check, env: { TARGET: 'all' } } });
    const push = (files, branch = 'main') => {
      rig.git.person.commit(files);
      rig.git.person.push(branch);
    };
    push({ wanted: 'left-pad\n', 'src/a.js': 'a\n' });
    const printed = async (ticket: string) => (await rig.prepare(ticket)).output;
    const terms = await rig.control.terms('T-1');
    const under = (changes) => (rig.control.terms = async () => ({ ...terms, ...changes }));
    return { ...rig, push, printed, terms, under };
  }

  it('are installed once, reach the worker, its jobs and the check, and stay as they were whatever it does', async () => {
    const { printed, push, begin, runner, control, git } = await openProject();
    assert.equal(await printed('T-0'), 'downloading left-pad\ninstalled left-pad for all\n');
    await runner.remove('T-0');
    push({ 'src/a.js': 'changed\n', 'src/b.js': 'new\n' });
    assert.equal(await printed('T-1'), '');

    const { turn, result } = await begin();
    assert.match(turn.prompt, /## Your sandbox[^]* {4}.*cat wanted[^]*has set for your commands: `TARGET`/);
    const look =
      'sh modules/run; cat ~/.cache/*; git config hooks.installed; git status --porcelain; echo $TARGET';
    assert.equal((await turn.sh(look)).output, 'left-pad\nleft-pad\nyes\nall\n');
    assert.match((await turn.call('job_start', { command: look })).text, /left-pad\nleft-pad\nyes\nall\n$/);
    await turn.sh('git commit -qm Fix --allow-empty');
    assert.match((await turn.sh('chmod u+w ../history/pack/*')).output, /Read-only/);
    assert.equal((await turn.sh('ls -A ../..')).output, 'T-1\n');
    await turn.call('report', { state: 'ready', summary: 'Fixed' });
    await turn.sh('echo poison | tee modules/it ~/.cache/left-pad');
    turn.end();
    await result;

    const checked = await runner.check('T-1', control.calls[0].commit, never);
    assert.equal(checked.result.output, 'checked left-pad for all\n');
    assert.equal(await printed('T-2'), '');
    assert.equal(fs.readFileSync(join(git.dir, 'tickets/T-2/repo/modules/it'), 'utf8'), 'left-pad\n');
  });

  it('are installed again, from the downloads, once a file that was read, its neighbours or the settings change', async () => {
    const { printed, push, under, terms } = await openProject();
    await printed('T-1');
    push({ wanted: 'is-odd\n' });
    assert.equal(await printed('T-2'), 'downloading is-odd\ninstalled is-odd for all\n');
    push({ '.npmrc': '\n' });
    assert.equal(await printed('T-3'), 'installed is-odd for all\n');
    under({ workspace: { ...terms.workspace, env: { TARGET: 'arm' } } });
    assert.equal(await printed('T-4'), 'installed is-odd for arm\n');
  });

  it('are never copied in place of a command whose effect a copy would lose', async () => {
    const { printed, under } = await openProject();
    for (const [index, effect] of ['true', 'mkdir made; git tag built'].entries()) {
      under({ workspace: { prepare: `${effect}; echo ran`, timeout: 60_000 } });
      assert.deepEqual(
        [await printed(`A-${index}`), await printed(`B-${index}`)],
        ['ran\n', 'ran\n'],
        effect,
      );
    }
  });

  it('are kept only from the default branch, and only for its own repository and never for a fork', async () => {
    const { printed, push, under, control, git } = await openProject();
    const cold = 'downloading left-pad\ninstalled left-pad for all\n';
    const on = (spec) => (control.fetchCommits = (_, have) => git.mirror.commits({ ...line, ...spec }, have));
    push({ 'src/a.js': 'theirs\n' }, 'other');
    on({ branch: 'other' });
    assert.equal(await printed('T-1'), cold);
    on({ base: 'other' });
    assert.equal(await printed('T-2'), cold);
    on({});
    assert.equal(await printed('T-3'), cold);

    under({ isFork: true });
    assert.equal(await printed('T-4'), cold);
    under({ repository: 'github-2' });
    assert.equal(await printed('T-5'), cold);
  });
});

describe('the store of dependencies', () => {
  let t, dir: string, store: DependencyStore;
  const reopen = async (bounds = { bytes: 100, life: 60_000 }) => {
    store?.close();
    store = await DependencyStore.open(dir, t.sandbox, bounds);
  };
  const save = (name: string, bytes: number) => store.replace(name, async () => ({ bytes }));
  const has = (name: string) => store.read(name, never, async () => true);
  const kept = () => fs.readdirSync(dir).sort();
  beforeEach(async () => {
    t = await openFixture('none');
    dir = join(t.root, 'dependencies');
    await reopen();
  });
  afterEach(() => (store.close(), t.close()));

  it('evicts what was used longest ago, and what is too old', async () => {
    await save('a', 40);
    await save('b', 40);
    await has('a');
    await save('c', 40);
    assert.deepEqual(kept(), ['a', 'c']);
    await reopen({ bytes: 100, life: 0 });
    assert.deepEqual(kept(), []);
  });

  it('outlasts a restart, but for what is half made or older than the machine has run', async () => {
    for (const name of ['a', 'b', 'c']) await save(name, 1);
    await assert.rejects(store.replace('a', () => Promise.reject(new Error('No space left'))));
    fs.renameSync(join(dir, 'b'), join(dir, '.half-removed'));
    fs.writeFileSync(join(dir, 'c/entry.json'), JSON.stringify({ bytes: 1, since: Date.now(), savedAt: 1 }));

    await reopen();

    assert.deepEqual([kept(), await has('a')], [['a'], true]);
  });

  it('drops an entry that cannot be read', async () => {
    await save('a', 1);
    await assert.rejects(store.read('a', never, () => Promise.reject(new Error('damaged'))));
    assert.deepEqual([kept(), await has('a')], [[], undefined]);
  });
});
