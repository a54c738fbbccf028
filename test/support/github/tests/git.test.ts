import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gitEnvironment } from '../state/git.ts';
import { get, github, useFreshGitHub } from './fresh-github.ts';

describe('GitHub stand-in: git over HTTP', () => {
  useFreshGitHub();
  let cwd: string;

  async function git(...args: string[]) {
    const env = { ...gitEnvironment, GIT_TERMINAL_PROMPT: '0' };
    const identity = ['-c', 'user.name=writer', '-c', 'user.email=writer@example.com'];
    return (await promisify(execFile)('git', [...identity, ...args], { cwd, env })).stdout.trim();
  }

  const remote = (login: string) => github.cloneUrl.replace('//', `//x-access-token:token-${login}@`);

  async function commit(content: string | Buffer) {
    await writeFile(join(cwd, 'new.md'), content);
    await git('add', '.');
    await git('commit', '-m', 'Add a file');
    return git('rev-parse', 'HEAD');
  }

  beforeEach(async () => {
    cwd = await mkdtemp(join(tmpdir(), 'stand-in-clone-'));
    await git('clone', remote('writer'), '.');
  });
  afterEach(() => rm(cwd, { recursive: true }));

  it('moves a pull request with a push, and marks it merged when the base takes its head', async () => {
    const pull = await github.as('owner').openPull({ branch: 'feat(ui)+x', files: { 'a.md': 'A\n' } });
    github.backdate(pull, 60);
    const before = (await get('pulls/1')).updated_at;
    await git('pull', 'origin', 'refs/pull/1/head');
    const sha = await commit('New\n');
    await git('push', 'origin', `HEAD:${pull.branch}`);

    const { head, updated_at } = await get('pulls/1');
    assert.equal(head.sha, sha);
    assert.ok(updated_at > before);
    await git('push', 'origin', 'HEAD:main');
    assert.equal(pull.state(), 'merged');
  });

  it('refuses pushes by readers, with bad tokens and to the refs of pull requests', async () => {
    await commit('New\n');
    await assert.rejects(git('push', remote('outsider'), 'HEAD:new'), /denied to outsider/);
    await assert.rejects(git('push', remote('nobody'), 'HEAD:new'), /Authentication failed/);
    await assert.rejects(git('push', 'origin', 'HEAD:refs/pull/1/head'), /hidden ref/);
    assert.deepEqual(github.branches(), ['main']);
  });

  it("rejects a push, even a large one, in a ruleset's words", async () => {
    const sha = await commit(randomBytes(2_000_000));
    github.faults.rejectPush('Commits must be signed', { times: 1 });
    await assert.rejects(git('push', 'origin', 'HEAD:new'), /remote: Commits must be signed/);
    assert.equal(github.head('new'), undefined);
    await git('push', 'origin', 'HEAD:new');
    assert.equal(github.head('new'), sha);
  });
});
