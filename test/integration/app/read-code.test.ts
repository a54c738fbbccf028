import assert from 'node:assert/strict';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { readCode } from '../../../src/app/evals/read-code.ts';
import { never, openRemote } from '../git/remote.ts';

describe("the direct router's tools for reading code", () => {
  let git, snapshot, unmerged;
  before(async () => {
    git = await openRemote();
    const { person } = git;
    person.write({ 'docs/rules.md': 'Use tabs.\r\nKey: hunter22\r\n```\r\n' });
    const links = { 'AGENTS.md': 'docs/rules.md', loop: 'loop', out: '../remote.git/HEAD', root: '/absent' };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(person.dir, name));
    person.commit(
      {
        '--help': 'an option\n',
        ':(top)*': 'magic\n',
        'docs/é x.md': 'a.c --cached\nÉcole\n',
        'latin1.txt': Buffer.from('caf\xe9\n', 'latin1'),
        ...Object.fromEntries(Array.from({ length: 52 }, (_, index) => [`many/${index}`, ''])),
        'logo.png': Buffer.from('tabs\0'),
        'long.txt': 'a line of some length\n'.repeat(300_000),
        'wide.txt': 'x'.repeat(50_000),
      },
      'Add the rules',
    );
    person.push('main');
    unmerged = person.commit({ 'install.md': 'unmerged\n' }, 'An unmerged change');
    person.push('steward/t-1');
    snapshot = await git.mirror.snapshot('main', never);
  });
  after(() => git.remove());

  const call = (tool, input) => readCode(snapshot, { tool, input }, (text) => text.replace('hunter22', '…'));
  const text = async (tool, input) => (await call(tool, input)).text;

  it('list, show, search and give the history, fenced and without secrets', async () => {
    assert.match(await text('list', {}), /^AGENTS.md\ndocs\/\ninstall.md$/m);
    assert.equal(await text('list', { path: '/docs/' }), '```\nrules.md\né x.md\n```');
    assert.equal(await text('view', { path: 'AGENTS.md' }), '````\n1: Use tabs.\n2: Key: …\n3: ```\n````');
    assert.equal(await text('view', { path: './docs/rules.md', from: 2, to: 2 }), '```\n2: Key: …\n```');
    assert.equal(await text('grep', { text: 'TABS' }), '```\ndocs/rules.md:1:Use tabs.\n```');
    assert.match(await text('history', {}), /^```\n\w+ [\d-]+ owner: Add the rules\n.*Change\n```$/);
    assert.doesNotMatch(await text('history', { path: 'install.md' }), /rules/);
  });

  it('find a file by its name, and a word in another case beyond ASCII', async () => {
    assert.equal(await text('grep', { text: 'RULES.md' }), '```\ndocs/rules.md\n```');
    assert.match(await text('grep', { text: 'many/' }), /^```\n(many\/\d+\n){50}\[2 more such paths\]/);
    assert.equal(await text('grep', { text: 'éCOLE' }), '```\ndocs/é x.md:2:École\n```');
    assert.match(await text('grep', { text: 'CAF' }), /^latin1.txt:1:caf/m);
  });

  it('take an option, a pattern or a revision as a plain name', async () => {
    assert.match(await text('view', { path: '--help' }), /1: an option/);
    assert.match(await text('view', { path: ':(top)*' }), /1: magic/);
    assert.match(await text('grep', { text: '--cached' }), /^docs\/é x.md:1:/m);
    assert.equal(await text('grep', { text: 'a.*c --' }), 'There is nothing.');
    const revisions = ['--all', '*', ':/', unmerged, 'refs/origin/steward/t-1', `x-g${unmerged}^{tree}`];
    for (const path of [...revisions, `${unmerged}:install.md`]) {
      assert.equal(await text('list', { path }), 'The default branch has no such path.', path);
      assert.equal(await text('history', { path }), 'There is nothing.', path);
      assert.equal(await text('grep', { text: 'n', path }), 'There is nothing.', path);
    }
  });

  it('refuse what is no text file of the repository', async () => {
    for (const path of ['docs', 'logo.png', 'loop', 'out', 'root', '../HEAD', 'a\0b', 'absent'])
      assert.equal((await call('view', { path })).refused, true, path);
    assert.equal((await call('grep', { text: 'a\nb' })).refused, true);
  });

  it('bound each answer, and say how to go on', async () => {
    const page = await text('view', { path: 'long.txt' });
    const [, last, next] = /(\d+): a line.*\n```\n\nMore follows.*`from` (\d+)/.exec(page);
    assert.equal(Number(next), Number(last) + 1);
    const found = await text('grep', { text: 'line' });
    assert.match(found, /More follows. Give a narrower/);
    assert.ok(page.length < 17_000 && found.length < 17_000);
    assert.match(await text('view', { path: 'long.txt', from: 299_999 }), /too far in/);
    assert.match(await text('view', { path: 'wide.txt' }), /^1: x{997} \[line cut\]$/m);
  });
});
