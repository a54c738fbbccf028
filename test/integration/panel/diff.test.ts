import assert from 'node:assert/strict';
import { chmodSync, rmSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { showDiff } from '../../../src/app/operations/diff.ts';
import { ticketDiff } from '../../../src/app/queries/diff.ts';
import { CommittedWork } from './committed-work.ts';
import { serveLedger } from './served-ledger.ts';

const lines = (count, word = 'line') => Array.from({ length: count }, (_, at) => `${word} ${at}\n`).join('');

describe("a ticket's diff", () => {
  let panel, filled, work;
  beforeEach(async () => {
    ({ filled } = panel = await serveLedger());
    work = new CommittedWork(filled);
    work.commit('person', {
      ...{ 'guide.md': lines(9), 'old.md': lines(20, 'old'), 'gone.md': 'Gone.\n', 'run.sh': 'true\n' },
      ...{ link: 'A file.\n', '.gitattributes': 'made/** linguist-generated\n' },
    });
    work.fetchMain();
    work.git('person', 'switch', '--quiet', '--create', 'fix');
    await filled.ticket(1);
  });
  afterEach(() => panel.close());

  const diffOf = (request, id = 'T-1') => ticketDiff(filled.db, filled.settings.stateDir, id, request);
  const paths = async (id) => (await diffOf({}, id)).files.map((file) => file.path);
  const onMain = (act) => {
    work.git('person', 'switch', '--quiet', 'main');
    act();
    work.fetchMain();
    work.git('person', 'switch', '--quiet', 'fix');
  };

  it('gives each kind of change, and leaves out what nobody can read until it is asked for', async () => {
    const odd = ':(top)* "ä"\n<b>.md';
    chmodSync(path.join(work.tree, 'run.sh'), 0o755);
    rmSync(path.join(work.tree, 'link'));
    symlinkSync('guide.md', path.join(work.tree, 'link'));
    const commit = work.commit('steward', {
      ...{ 'guide.md': lines(9).replace('line 4', 'diff --git a b'), 'gone.md': null },
      ...{ 'old.md': null, 'new.md': lines(21, 'old'), [odd]: '<script>\u202Eevil\x1b[2J\r\n' },
      ...{ 'logo.png': Buffer.from([0, 1, 2]), 'huge.txt': lines(200_000), 'long.txt': lines(2001) },
      ...{ 'minified.js': 'x'.repeat(200_000), 'package-lock.json': '{}\n', 'made/api.ts': 'made\n' },
    });
    await work.handIn('T-1', commit);

    const diff = await diffOf();
    assert.deepEqual(showDiff.output.parse(diff), diff);
    const byPath = Object.fromEntries(diff.files.map((file) => [file.path, file]));
    assert.deepEqual(
      diff.files.map((file) => `${file.path} ${file.omitted ?? file.change}`),
      [
        ...[`${odd} added`, 'gone.md deleted', 'guide.md modified', 'huge.txt huge', 'link modified'],
        ...['logo.png binary', 'long.txt long', 'made/api.ts generated', 'minified.js long'],
        ...['new.md renamed', 'package-lock.json generated', 'run.sh modified'],
      ],
    );
    assert.match(byPath['guide.md'].patch, /^@@ -2,7 \+2,7 @@.*\n-line 4\n\+diff --git a b\n.* line 7\n$/s);
    assert.match(byPath.link.patch, /-A file.*\+guide.md/s);
    assert.deepEqual([byPath['new.md'].oldPath, byPath['new.md'].added], ['old.md', 1]);
    assert.deepEqual([byPath['run.sh'].modeChange, byPath['run.sh'].patch], ['100644 → 100755', '']);
    assert.ok(JSON.stringify(diff).length < 5000);
    assert.equal((await diffOf({ path: 'package-lock.json' })).files[0].patch, '@@ -0,0 +1 @@\n+{}\n');
    assert.equal((await diffOf({ path: 'huge.txt' })).files[0].patch, null);

    for (const page of ['/tickets/T-1', '/tickets/T-1/diff']) {
      const html = await (await panel.get(page)).text();
      assert.ok(html.includes('+&lt;script&gt;&lt;U+202E&gt;evil&lt;U+001B&gt;[2J</ins>'), page);
      assert.ok(html.includes('&lt;U+000A&gt;&lt;b&gt;.md'), page);
    }
    assert.equal((await panel.get('/tickets/T-1/diff?path=../../ledger.db')).status, 404);
  });

  it('comes in pages that miss no file', async () => {
    const names = Array.from({ length: 130 }, (_, at) => `many/${1000 + at}`);
    const files = names.map((name, at) => [name, lines(at < 4 ? 1500 : 1, name)]);
    await work.handIn('T-1', work.commit('steward', Object.fromEntries(files)));
    const pages = [];
    for (let from = 0; from !== null; from = pages.at(-1).next) pages.push(await diffOf({ from }));
    assert.deepEqual(
      pages.map((page) => page.files.length),
      [3, 100, 27],
    );
    assert.deepEqual(
      pages.flatMap((page) => page.files).flatMap((file) => (file.patch ? file.path : [])),
      names,
    );
    assert.deepEqual(pages[2].total, { files: 130, added: 6126, removed: 0 });
  });

  for (const merge of ['--no-ff', '--ff-only', '--squash'])
    it(`has nothing of the base that it merged in, even after a merge with ${merge}`, async () => {
      work.commit('steward', { 'first.md': 'One.\n' });
      onMain(() => work.commit('person', { 'base.md': 'Theirs.\n' }));
      work.git('steward', 'merge', '--quiet', '--no-edit', 'main');
      await work.handIn('T-1', work.commit('steward', { 'second.md': 'Two.\n' }));
      onMain(() => {
        work.git('person', 'merge', '--quiet', '--no-edit', merge, 'fix');
        work.commit('person', { 'later.md': 'Later.\n' });
      });
      assert.deepEqual(await paths(), ['first.md', 'second.md']);
    });

  it("starts after a person's own commits on their branch, and says when theirs lie between", async () => {
    work.commit('person', { 'theirs.md': 'Theirs.\n' });
    await work.handIn('T-1', work.commit('steward', { 'first.md': 'One.\n' }));
    assert.deepEqual([await paths(), (await diffOf()).includesOthers], [['first.md'], false]);

    work.commit('person', { 'between.md': 'Between.\n' });
    await work.handIn((await filled.ticket(2)).id, work.commit('steward', { 'second.md': 'Two.\n' }));
    assert.deepEqual(await paths('T-2'), ['between.md', 'first.md', 'second.md']);
    assert.equal((await diffOf({}, 'T-2')).includesOthers, true);
  });

  it('never shows a commit that inspection refused, and says when the mirror has lost one', async () => {
    const breach = { kind: 'breach', breaches: ['It shows a secret.'] };
    await work.handIn('T-1', work.commit('steward', { '.env': 'hunter2\n' }), breach);
    assert.deepEqual([await paths(), (await diffOf()).commit], [[], null]);

    await work.handIn((await filled.ticket(2)).id, 'a'.repeat(40));
    assert.match((await diffOf({}, 'T-2')).unavailable, /no longer has/);
    rmSync(work.mirror, { recursive: true });
    await work.handIn((await filled.ticket(3)).id, 'b'.repeat(40));
    assert.match(await (await panel.get('/tickets/T-3')).text(), /no longer has/);
  });
});
