import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { signAtForge } from '../../../../src/git/forge-signature.ts';
import { Git } from '../../../../src/git/git.ts';
import { startGitHub } from '../../../support/github/index.ts';
import { gitEnvironment } from '../../../support/github/state/git.ts';
import { connectTo } from './stage.ts';

describe('commits that GitHub signs for an App', () => {
  let github, dir, git, signer;
  const env = { ...gitEnvironment, EMAIL: 'a@b.example', GIT_AUTHOR_NAME: 'a', GIT_COMMITTER_NAME: 'a' };
  const sh = async (script) =>
    (await promisify(execFile)('bash', ['-ec', script], { cwd: dir, env })).stdout.trim();
  const writes = () => github.requests.filter(({ path }) => /\/git\/\w+$/.test(path));

  beforeEach(async () => {
    github = await startGitHub();
    const { id, privateKey } = github.installApp();
    signer = (await connectTo(github, { app: { id, privateKey, onToken() {} } })).signCommit;
    dir = mkdtempSync(join(tmpdir(), 'steward-signing-'));
    await sh(`git clone -q ${github.cloneUrl} .`);
    git = new Git(join(dir, '.git'));
  });
  afterEach(async () => {
    rmSync(dir, { recursive: true });
    await github.close();
  });

  const sign = async () =>
    signAtForge(git, {
      commit: await sh('git rev-parse HEAD'),
      published: [github.head('main')],
      refs: 'refs/tickets/T1',
      sign: signer,
      fetch: (id) => git.run(['fetch', github.cloneUrl, id]),
    });

  it('have the same files, messages and merges, move no branch, and are made once', async () => {
    await sh(String.raw`
      git checkout -qb side; printf '\xef\xbb\xbfé\r\n' > 'ü x.txt'; : > empty; git add -A; git commit -qm Side
      git checkout -q main; git rm -qr docs; printf '\0\xff' > docs; chmod +x README.md; ln -s README.md link
      git add -A; git commit -qm Odd -m 'With a body'
      git merge -q --no-edit side; git commit -q --allow-empty -m Nothing`);
    const tip = await sign();

    const shape = (commit) => sh(`git log --topo-order --format='%T %B' ${commit}`);
    assert.equal(await shape(tip), await shape('HEAD'));
    const raw = await sh(`git log --format=raw ${tip} ^origin/main`);
    assert.equal(raw.match(/^author steward-app\[bot\] .*\n.*\ngpgsig /gm).length, 4);
    assert.deepEqual([github.branches(), github.log('main').length], [['main'], 1]);

    const before = writes().length;
    assert.deepEqual([await sign(), writes().length], [tip, before]);
  });

  it('cost few writes for many small files', async () => {
    await sh('for n in $(seq 101); do echo $n > $n.txt; done; git add -A; git commit -qm Many');
    await sign();
    assert.equal(writes().length, 3);
  });

  it('are refused for good when GitHub changes the content, or does not sign', async () => {
    await sh(String.raw`echo one > $'\xff.txt'; git add -A; git commit -qm One`);
    await assert.rejects(sign(), { fault: { kind: 'gone' }, message: /differs/ });
    github.faults.rewrite({ path: '/git/commits' }, (commit) => ({
      ...commit,
      verification: { verified: false, reason: 'unsigned' },
    }));
    await assert.rejects(sign(), { fault: { kind: 'gone' }, message: /did not sign.*unsigned/ });
  });

  it('are not offered under a token', async () => {
    assert.equal((await connectTo(github)).signCommit, undefined);
  });
});
