import assert from 'node:assert/strict';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { noteText } from '../../../src/prompts/notes.ts';
import * as sample from '../../unit/domain/samples.ts';
import { never } from '../git/remote.ts';
import { openDesk } from './delivery-desk.ts';

describe('a branch that a person has rewritten', () => {
  let d, pushed;
  const dropLast = () => d.rewrite((person) => person.git('reset', '--hard', 'HEAD^'));
  const wanted = ['a.md', 'install.md', 'more.md'];

  beforeEach(async () => {
    d = await openDesk();
    await d.deliver({ 'a.md': 'a\n' }, { 'customers.csv': 'names\n' });
    pushed = d.tip();
    await d.ask();
  });
  afterEach(() => d.close());

  it('keeps a dropped commit away, also from a worker that merges it back, with nothing noted in the mirror', async () => {
    const theirs = dropLast();
    rmSync(join(d.dir, 'mirror/seen'), { recursive: true, force: true });
    const notice = await d.beginTurn();
    assert.equal(d.worker.head(), theirs);
    assert.match(notice, /force-push/);

    d.worker.commit({ 'more.md': 'more\n' }, 'One more line');
    d.worker.git('merge', '--no-edit', pushed);
    assert.match(await d.ready(), /only the work that was never pushed/);

    assert.deepEqual(d.files(), wanted);
    assert.equal(d.remote.git('log', '--format=%P %s', `${theirs}..${d.branch}`), `${theirs} One more line`);
  });

  for (const clone of ['standing', 'rebuilt']) {
    it(`carries over only the new work of a turn that a squash crossed, in a ${clone} clone`, async () => {
      await d.beginTurn();
      d.worker.commit({ 'more.md': 'more\n' });
      const theirs = d.rewrite((person) => {
        person.git('reset', '--soft', 'origin/main');
        person.commit({ 'customers.csv': null }, 'Squashed');
      });
      await d.ready();
      assert.deepEqual([await d.notes(), d.tip()], [['rewritten'], theirs]);

      if (clone === 'rebuilt') await d.workspace.remove();
      await d.deliver();
      assert.deepEqual([d.files(), d.remote.git('rev-parse', `${d.branch}^@`)], [wanted, theirs]);
    });
  }

  it("makes no commit that a person removed Steward's, and keeps uncommitted work and a merged base", async () => {
    d.rewrite((person) => person.commit({ 'mistake.md': 'x\n' }));
    d.person.git('checkout', 'main');
    const base = d.person.commit({ 'base.md': 'b\n' });
    d.person.push('main');
    await d.beginTurn();
    d.worker.commit({ 'more.md': 'more\n' });
    d.worker.git('merge', '--no-edit', 'origin/main');
    d.worker.write({ 'a.md': 'draft\n' });
    await d.endTurn();
    const theirs = dropLast();
    rmSync(join(d.dir, 'mirror/seen'), { recursive: true, force: true });

    await d.beginTurn();

    assert.equal(d.worker.git('rev-parse', 'HEAD^@'), `${theirs}\n${base}`);
    assert.equal(d.worker.git('diff', '--name-only', theirs, 'HEAD'), 'base.md\nmore.md');
    assert.equal(readFileSync(join(d.worker.dir, 'a.md'), 'utf8'), 'draft\n');
  });

  it('leaves a conflict with the amended commit to the worker, and takes nothing until it is settled', async () => {
    await d.beginTurn();
    const own = d.worker.commit({ 'customers.csv': 'names\nmore\n', 'more.md': 'more\n' });
    await d.endTurn();
    const theirs = d.rewrite((person) => {
      person.git('rm', 'customers.csv');
      person.git('commit', '--amend', '--allow-empty', '--no-edit');
    });

    assert.match(await d.beginTurn(), new RegExp(`reset --hard ${theirs}.*cherry-pick ${own}`));
    d.worker.git('merge', '--no-edit', `origin/${d.branch}`);
    assert.equal((await d.report()).refused, true);
  });

  it('sends back a copy of the dropped commit', async () => {
    await d.beginTurn();
    d.worker.write({ 'more.md': 'more\n' });
    d.worker.git('add', '-A');
    d.worker.git('commit', '--amend', '--no-edit');
    const theirs = dropLast();
    await d.ready();
    assert.equal(d.tip(), theirs);
    assert.match((await d.ticket()).notes[0].faults.join(), /^`customers.csv` is back/);
  });

  const faults = async () => (await d.ticket()).notes.flatMap((note) => note.faults ?? []).join();
  const dated = (seconds) => `--date=${Math.floor(Date.now() / 1000) + seconds} +0000`;

  it('sends back the dropped file in an amended commit that adds to it', async () => {
    await d.beginTurn();
    dropLast();
    d.worker.write({ 'customers.csv': 'names\nmore\n' });
    d.worker.git('commit', '-a', '--amend', '--no-edit');
    await d.ready();
    assert.match(await faults(), /^`customers.csv` is back/);
  });

  it('sends back its content in a commit from before the worker knew, and takes it in a later one', async () => {
    await d.beginTurn();
    const theirs = dropLast();
    d.worker.git('mv', 'customers.csv', 'people.csv');
    d.worker.git('commit', '--amend', '--no-edit', dated(-60));
    await d.ready();
    assert.match(await faults(), /^`people.csv` is back/);
    await d.deliver();
    assert.equal(d.tip(), theirs);

    await d.beginTurn();
    d.worker.git('commit', '--amend', '--no-edit', dated(60));
    await d.ready();
    assert.ok(d.files().includes('people.csv'));
  });

  it("keeps it out of the next pull request, which may take the closed one's final work", async () => {
    const head = d.rewrite((person) => {
      person.git('reset', '--soft', 'origin/main');
      person.commit({ 'customers.csv': null }, 'Squashed');
    });
    d.remote.git('update-ref', 'refs/pull/2/head', head);
    d.remote.git('branch', '-D', d.branch);
    const ended = { state: 'closed', head };
    const { thread, url } = Object.assign(d.forge.pulls[0], ended);
    await d.take(
      sample.heard({ kind: 'pull', id: 'p1', thread, url, at: new Date().toISOString(), ...ended }),
    );
    await d.ask();
    const ticket = await d.ticket();
    assert.ok(ticket.notes.some((note) => noteText(note, ticket).includes(head)));

    await d.beginTurn();
    // Without -x, a copy made in its original's second has the same id, and is no copy.
    d.worker.git('cherry-pick', '-x', `origin/main..${d.branch}`);
    await d.ready();
    assert.match(await faults(), /^`customers.csv` is back[^`]*$/);
    await d.beginTurn();
    d.worker.git('reset', '--hard', 'HEAD^');
    await d.ready();
    assert.deepEqual(d.files(ticket.line.branch), ['a.md', 'install.md']);
  });

  it('takes no push that was judged before it was set back or deleted', async () => {
    await d.beginTurn();
    const commit = d.worker.commit({ 'more.md': 'more\n' });
    await d.report();
    const { line } = await d.ticket();
    const theirs = dropLast();
    assert.deepEqual(
      [await d.control.mirror.push(line, commit, never), d.tip()],
      [{ kind: 'rewritten' }, theirs],
    );
    d.remote.git('branch', '-D', d.branch);
    assert.deepEqual(
      [await d.control.mirror.push(line, commit, never), d.tip()],
      [{ kind: 'rewritten' }, ''],
    );
  });
});
