import assert from 'node:assert/strict';
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { lfsPointer } from '../../../support/github/http/storage.ts';
import { deliver, report, sh } from '../../../support/parts.ts';
import { personClone } from './person-clone.ts';
import { inProcess } from './stage.ts';

const tracked = { '.gitattributes': '*.bin filter=lfs diff=lfs merge=lfs -text\n' };

describe('what a commit only points to', () => {
  const open = inProcess();
  /** A server inside the operator's network, which nothing may ask. */
  const inside = createServer((_, response) => (visits++, response.end()));
  let visits = 0;
  const insideUrl = () => `http://127.0.0.1:${inside.address().port}`;
  before(() => once(inside.listen(0, '127.0.0.1'), 'listening'));
  afterEach(() => assert.equal(visits, 0));
  after(() => inside.close());

  it('in LFS is filled for the worker and the check, and uploaded before the push', async () => {
    const stage = await open({ workspace: { check: 'grep -q Old "a b.bin" && grep -q New new.bin' } });
    const { github } = stage;
    const owner = github.as('owner');
    await owner.push('main', {
      ...tracked,
      '.lfsconfig': '[lfs]\nurl = git@127.0.0.1:acme/docs.git\n',
      'a b.bin': github.storage.addLfs('Old\0bytes'),
      'lost.bin': lfsPointer('Never uploaded'),
      'raw.bin': 'Committed before it was tracked',
    });
    const { issue, turn } = await stage.working();
    assert.equal(
      await sh(turn, 'touch *.bin; cat "a b.bin"; git status --short; grep -rl token- .git || true'),
      'Old\0bytes',
    );
    await sh(turn, 'git mv lost.bin moved.bin');
    await deliver(turn, { 'new.bin': 'New bytes' });

    const pull = await stage.expectPullRequest();
    await issue.expectReply(pull.url);
    assert.equal(github.file(pull.head(), 'new.bin'), lfsPointer('New bytes'));
    const last = (end: string) => github.requests.findLastIndex(({ path }) => path.endsWith(end));
    assert.ok(github.storage.hasLfs('New bytes') && last('lfs/verify') < last('git-receive-pack'));

    await owner.push('main', { 'a b.bin': github.storage.addLfs('Old, and changed') });
    await owner.comment(pull, 'Merge main, please.');
    const next = await stage.nextTurn();
    assert.match(
      next.notice,
      /^These LFS files hold only their pointer.*\n- `moved.bin`: Object does not exist on the server$/,
    );
    assert.equal(await sh(next, 'git merge -q --no-edit origin/main; cat "a b.bin"'), 'Old, and changed');
  });

  it('in LFS is not pushed with a secret, without its content, or when the forge takes none', async () => {
    const stage = await open();
    const { github } = stage;
    const { issue } = await stage.request();
    let turn = await stage.nextTurn();
    await deliver(turn, { ...tracked, 'key.bin': 'It is token-steward-bot.' });

    turn = await stage.nextTurn();
    assert.match(turn.prompt, /The LFS file `key.bin` holds a secret/);
    await sh(turn, 'git reset -q --hard origin/main');
    await deliver(turn, {
      ...tracked,
      'made-up.bin': lfsPointer('Elsewhere'),
      'sample.txt': lfsPointer('A sample'),
    });

    turn = await stage.nextTurn();
    assert.deepEqual(turn.prompt.match(/`\S+` is an LFS pointer/g), ['`made-up.bin` is an LFS pointer']);
    await sh(turn, 'git reset -q --hard origin/main');
    github.storage.lfsRefusal = 'This repository exceeded its LFS budget.';
    await deliver(turn, { ...tracked, 'fine.bin': 'Fine' });

    await stage.expectReply(issue, /is blocked[^]*exceeded its LFS budget/);
    assert.ok(!github.requests.some(({ path }) => /git-receive-pack|^\/bucket/.test(path)));
  });

  it('in LFS is not pushed where clones would look elsewhere, and hides no lines from the limit', async () => {
    const stage = await open({ policy: { limits: { maxLines: 20 } } });
    const { github } = stage;
    const owner = github.as('owner');
    await owner.push('main', { ...tracked, '.lfsconfig': `[lfs]\nurl = ${insideUrl()}/lfs\n` });
    const { issue } = await stage.request();
    let turn = await stage.nextTurn();
    await deliver(turn, { 'new.bin': 'New', 'picked.bin': lfsPointer('At the other server') });

    turn = await stage.nextTurn();
    assert.deepEqual(turn.prompt.match(/`\S+` (cannot be delivered: `.lfsconfig`|is an LFS)/g), [
      '`new.bin` cannot be delivered: `.lfsconfig`',
    ]);
    await sh(turn, 'git reset -q --hard origin/main; git rm -q .lfsconfig');
    github.faults.fail({ path: '/info/lfs/objects/batch', times: 1 }, 404, 'LFS is off');
    await deliver(turn, { 'picked.bin': lfsPointer('Nowhere') });

    turn = await stage.nextTurn();
    assert.match(turn.prompt, /`picked.bin` is an LFS pointer/);
    await sh(
      turn,
      'git reset -q --hard origin/main; git rm -q .lfsconfig; echo "own.* filter=lfs" >> .gitattributes',
    );
    await sh(turn, 'seq 30 | sed s/^/x/ | tr x "\\000" > own.png');
    const long = 'A line.\n'.repeat(30);
    await deliver(turn, { 'own.ts': long, 'data.bin': `${long}More.\n` });
    // Three pointers, two lines of `.lfsconfig`, one attribute, and `own.ts`.
    await stage.expectReply(issue, 'changes 42 lines');
  });

  it('in a submodule is filled only from where any reader could get it', async () => {
    const stage = await open({
      workspace: { check: 'grep -q fork .gitmodules || ls lib/two.md lib/deep/README.md' },
    });
    const { github } = stage;
    const [deep, secret] = [
      github.addRepository('acme/deep', { isPrivate: false }),
      github.addRepository('acme/secret'),
    ];
    github.addRepository('acme/lib', { isPrivate: false });
    const link = (clone, path: string, url: string, at: string) => {
      mkdirSync(join(clone.dir, path), { recursive: true });
      clone.git('update-index', '--add', '--cacheinfo', `160000,${at},${path}`);
      for (const [key, value] of Object.entries({ path, url }))
        clone.git('config', '-f', '.gitmodules', `submodule.${path}.${key}`, value);
    };
    const [lib, docs] = [personClone(stage, 'acme/lib'), personClone(stage)];
    link(lib, 'deep', '../deep', deep.head('main'));
    const [first, second] = [lib.commit({ 'one.md': '1' }), lib.commit({ 'two.md': '2' })];
    lib.push('main');
    link(docs, 'lib', 'git@127.0.0.1:acme/lib.git', first);
    link(docs, 'secret', '../secret.git', secret.head('main'));
    link(docs, 'disk', lib.dir, first);
    link(docs, 'inside', `${insideUrl()}/x/y.git`, first);
    docs.commit({});
    docs.push('main');

    const { issue } = await stage.request();
    let turn = await stage.nextTurn();
    assert.equal(
      await sh(turn, 'touch lib/built; ls lib/*.md lib/deep/*.md secret/* 2>/dev/null; git status --short'),
      'lib/README.md\nlib/deep/README.md\nlib/one.md',
    );
    await sh(
      turn,
      'git -C lib -c user.name=W -c user.email=w@example.test commit -q --allow-empty -m Mine; git commit -qam Bump',
    );
    await report(turn, 'ready');

    turn = await stage.nextTurn();
    assert.match(turn.prompt, /The submodule `lib` points to \w+, which its own repository lacks/);
    assert.deepEqual(turn.notice.split('\n').slice(1), [
      '- `disk`: its address is no web, ssh or git address',
      '- `inside`: its host is not on the open internet',
      '- `secret`: it cannot be fetched without signing in, or its address lacks that commit',
    ]);
    await sh(
      turn,
      `git reset -q --hard origin/main; git submodule -q update lib; git update-index --cacheinfo 160000,${second},lib; git commit -qm Bump`,
    );
    await report(turn, 'ready');

    const pull = await stage.expectPullRequest();
    await issue.expectReply(pull.url);

    // A worker must not choose what is asked of an address that a submodule names.
    const asked = github.requests.length;
    const chain = [
      { path: 'lib', commit: second },
      { path: 'deep', commit: 'a'.repeat(40) },
    ];
    const line = { base: 'main', branch: pull.branch };
    const { reason } = await stage.control.mirror.submodule(line, chain, { isPublic: () => false });
    assert.match(reason, /names another commit/);
    assert.ok(!github.requests.slice(asked).some(({ path }) => path.startsWith('/acme/deep')));

    // The old address need not have the commit of a new one.
    await github.as('owner').comment(pull, 'Use our fork of it.');
    turn = await stage.nextTurn();
    await sh(
      turn,
      `rm -rf lib; mkdir lib; git config -f .gitmodules submodule.lib.url ../fork; git add .gitmodules; git update-index --cacheinfo 160000,${'b'.repeat(40)},lib; git commit -qm Fork`,
    );
    await report(turn, 'ready');
    await stage.expectReply(pull, 'Pushed');
    const fetches = github.requests.filter(({ path }) => /^\/acme\/(secret|deep)\.git/.test(path));
    assert.ok(fetches.length > 0 && fetches.every(({ headers }) => !headers.authorization));
  });
});
