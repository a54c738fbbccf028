import assert from 'node:assert/strict';
import { chmodSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { pullRequest } from '../../unit/domain/samples.ts';
import { never } from '../git/remote.ts';
import { openDesk } from './delivery-desk.ts';

const WORKFLOW = '.github/workflows/ci.yml';
const fix = { 'install.md': 'install\n' };

describe('delivering', () => {
  let d;
  beforeEach(async () => (d = await openDesk()));
  afterEach(() => d.close());

  const faults = async () => (await d.ticket()).notes.flatMap((note) => note.faults ?? []).join('\n');
  function onBase(files, base = 'main') {
    d.person.commit(files);
    d.person.push(base);
  }
  function renameBase(from, to) {
    d.remote.git('branch', '-m', from, to);
    d.forge.default = to;
    for (const pull of d.forge.pulls) pull.base = to;
  }

  it('opens no pull request for an empty commit, or for a commit and its revert, and tells the worker', async () => {
    for (const commits of [[{}], [fix, { 'install.md': 'instal\n' }]]) {
      await d.deliver(...commits);
      assert.deepEqual([d.tip(), d.forge.pulls], ['', []]);
      assert.match(await faults(), /change no file/);
    }
  });

  it('sends back conflict markers and a nested repository, and takes the mended commit', async () => {
    await d.deliver(fix);
    onBase({ 'install.md': 'set up\n' });
    await d.ask();
    await d.beginTurn();
    assert.throws(() => d.worker.git('merge', 'origin/main'));
    d.worker.git('clone', d.remote.dir, 'example');
    d.worker.commit({});
    await d.ready();
    assert.match(await faults(), /`install.md` still has conflict markers[^]*`example` is a git repository/);

    rmSync(join(d.worker.dir, 'example/.git'), { recursive: true });
    d.worker.git('rm', '--cached', 'example');
    await d.deliver(fix);
    assert.deepEqual(d.files(), ['example/install.md', 'install.md']);
  });

  it('delivers without a file that is stored with CRLF against its attributes', async () => {
    onBase({ 'my build.bat': 'a\r\nb\r\n', 'mixed.bat': 'a\r\nb\n' });
    d.person.write({ '.gitattributes': '*.bat text eol=crlf\n' });
    d.person.git('add', '.gitattributes');
    d.person.git('commit', '-m', 'Attributes');
    d.person.push('main');
    await d.beginTurn();
    for (const name of ['my build.bat', 'mixed.bat']) utimesSync(join(d.worker.dir, name), 1, 1);
    d.worker.commit(fix);
    await d.ready();
    assert.equal(d.remote.git('diff', '--name-only', 'main', d.branch), 'install.md');

    d.worker.write({ 'my build.bat': 'c\r\n' });
    chmodSync(join(d.worker.dir, 'mixed.bat'), 0o755);
    assert.deepEqual(await d.workspace.uncommitted(), ['mixed.bat', 'my build.bat']);
  });

  it('follows a base that is renamed before any step, or retargeted', async () => {
    renameBase('main', 'one');
    await d.beginTurn();
    d.worker.commit(fix);
    renameBase('one', 'two');
    await d.control.mirror.commits({ base: 'two', branch: 'two' }, [d.tip('two')]);
    await d.report();
    await d.endTurn();
    renameBase('two', 'three');
    await d.advance(['inspect']);
    renameBase('three', 'four');
    await d.advance();
    assert.equal(d.forge.pulls[0].base, 'four');

    await d.ask();
    await d.beginTurn();
    d.worker.commit({ 'more.md': 'more\n' });
    await d.report();
    await d.endTurn();
    await d.advance(['inspect']);
    d.remote.git('branch', 'release', 'four');
    d.forge.pulls[0].base = 'release';
    await d.advance();
    assert.deepEqual([(await d.ticket()).line.base, d.tip()], ['release', d.worker.head()]);
  });

  it('does not bring back a commit that was forced off the base', async () => {
    onBase({ 'secret.txt': 'x\n' });
    await d.beginTurn();
    d.worker.commit(fix);
    d.remote.git('update-ref', 'refs/heads/main', 'main^');
    await d.ready();
    await d.deliver();
    assert.deepEqual(d.files(), ['install.md']);
  });

  it('keeps an idle clone whose rebuilding would bring back a discarded commit', async () => {
    await d.deliver({ [WORKFLOW]: 'on: push\n' });
    d.worker.git('reset', '--hard', 'origin/main');
    await d.workspace.evict(d.fetch, never);
    assert.equal(await d.workspace.isPrepared(), true);
  });

  it('merges a base whose workflow edit has the push refused, and checks the merge', async () => {
    d.hook(`read old new ref; [ $ref = refs/heads/main ] || git diff --quiet main $new -- .github ||
      { echo 'refusing to allow a GitHub App to create or update workflow ${WORKFLOW}'; exit 1; }`);
    d.control.workspace.check = 'true';
    await d.beginTurn();
    d.worker.commit(fix);
    onBase({ [WORKFLOW]: 'on: push\n' });
    await d.ready();
    for (let checks = 0; checks < 2; checks++) {
      const { commit } = (await d.ticket()).delivery;
      await d.take({ kind: 'checked', commit, command: 'true', result: { passed: true, output: '' } });
      await d.advance();
    }
    assert.equal(d.remote.git('rev-parse', `${d.branch}^@`), `${d.worker.head()}\n${d.person.head()}`);
    assert.match(d.said.at(-1), new RegExp(`^Opened .* ${d.tip().slice(0, 7)} .*\`true\` passed`));
  });

  it('pushes only when the check that the settings now name has passed', async () => {
    const passed = (command) =>
      d.take({ kind: 'checked', commit: d.worker.head(), command, result: { passed: true, output: '' } });
    await d.beginTurn();
    d.worker.commit(fix);
    await d.report();
    await d.endTurn();
    await d.advance(['inspect']);
    d.control.workspace.check = 'new';
    await d.advance();
    assert.equal(d.tip(), '');

    await passed('old');
    await d.advance();
    const { delivery, retryAt } = await d.ticket();
    assert.deepEqual([d.tip(), delivery.next, retryAt !== null], ['', 'check', true]);
  });

  it('puts new work on a new branch when the old one has a merged pull request that the ledger forgot', async () => {
    const head = d.person.commit({ 'earlier.md': 'x\n' });
    d.person.push(d.branch);
    d.person.push('main');
    d.forge.pulls.push(pullRequest({ branch: d.branch, state: 'merged', head }));
    await d.deliver(fix);
    assert.deepEqual([d.tip(), d.said, await d.notes()], [head, [], ['closed', 'newBranch']]);

    await d.beginTurn();
    d.worker.git('merge', d.branch);
    await d.ready();
    assert.deepEqual([d.said.length, d.forge.pulls[1].branch], [1, `${d.branch}-2`]);
  });

  it('does not say that a commit is in a pull request that was merged just before the push', async () => {
    await d.deliver(fix);
    const head = d.tip();
    const { pull } = d.forge;
    d.forge.pull = (thread) => {
      if (d.tip() !== head) Object.assign(d.forge.pulls[0], { state: 'merged', head });
      return pull(thread);
    };
    await d.ask();
    await d.deliver({ 'more.md': 'more\n' });
    assert.deepEqual([d.said.length, await d.notes()], [1, ['closed', 'newBranch']]);
  });
});
