import assert from 'node:assert/strict';
import { call, get, github, listed, statusOf, useFreshGitHub } from './fresh-github.ts';

const open = (branch: string, more = {}) =>
  github.as('writer').openPull({ branch, files: { [`${branch}.md`]: 'Text\n' }, ...more });

describe('GitHub stand-in: branches', () => {
  useFreshGitHub();

  it('moves a branch back only by force, and cannot reopen a pull request after that', async () => {
    const [pull, owner] = [await open('fix'), github.as('owner')];
    const first = pull.head();
    await owner.push('fix', { 'more.md': 'More\n' });
    assert.equal(await statusOf('PATCH git/refs/heads/fix', { sha: first }), 422);
    await owner.forcePush('fix', first);
    assert.equal(pull.head(), first);
    assert.deepEqual(await listed('issues/1/events', 'event'), ['head_ref_force_pushed']);

    await owner.close(pull);
    await owner.push('fix', { 'other.md': 'Other\n' }, { from: 'main' });
    assert.match((await call('PATCH pulls/1', { state: 'open' })).text, /force-pushed/);
  });

  it('renames the default branch, and takes pull requests along', async () => {
    const [pull, owner] = [await open('fix'), github.as('owner')];
    await owner.renameBranch('main', 'trunk');
    assert.deepEqual([pull.base, github.branches()], ['trunk', ['fix', 'trunk']]);
    assert.equal((await get('/repos/acme/docs')).default_branch, 'trunk');
    assert.equal(await statusOf('GET branches/main'), 301);

    await owner.createBranch('release');
    await owner.retarget(pull, 'release');
    await owner.renameBranch('fix', 'mend');
    assert.deepEqual(await listed('issues/1/timeline', 'event'), [
      'automatic_base_change_succeeded',
      'base_ref_changed',
      'closed',
      'head_ref_deleted',
    ]);
  });

  it('makes a repository empty, and its first branch the default', async () => {
    const { url } = (await call('POST /orgs/acme/repos', { name: 'new' }, { as: 'owner' })).json;
    assert.equal(await statusOf(`GET ${url}/commits`), 409);
    await call(`PUT ${url}/contents/a.md`, { message: 'Start', content: btoa('A\n'), branch: 'trunk' });
    assert.equal((await get(url)).default_branch, 'trunk');
  });
});
