import assert from 'node:assert/strict';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import type { Mirror } from '../../../src/git/mirror.ts';
import { githubGitConventions } from '../../../src/platforms/github/conventions.ts';
import { type GitHub, startGitHub } from '../../support/github/index.ts';
import { line, never, openRemote, type TestRemote } from './remote.ts';

describe('the mirror, over HTTP', () => {
  let t: TestRemote;
  let github: GitHub;
  let mirror: Mirror;
  let commit: string;
  const remote = { ...githubGitConventions, url: '', token: '', defaultBranch: 'main' };

  beforeEach(async () => {
    [t, github] = await Promise.all([openRemote(), startGitHub()]);
    Object.assign(remote, { url: github.cloneUrl, token: 'token-steward-bot' });
    mirror = await t.open({ remote: async () => remote });
    const worker = t.clone('worker');
    const { bundle, start } = await mirror.commits(line, []);
    await worker.unbundle(bundle ?? assert.fail('no bundle'));
    worker.git('reset', '--hard', start);
    commit = worker.commit({ 'a.md': 'a\n' });
    await mirror.takeIn('T-1', line, commit, worker.bundle('HEAD'));
  });
  afterEach(async () => {
    await github.close();
    t.remove();
  });

  it('pushes with a fresh token after one has expired, and writes neither down', async () => {
    remote.token = 'token-expired';
    await assert.rejects(mirror.push(line, commit, never), (error) => !String(error).includes(remote.token));
    remote.token = 'token-steward-bot';
    assert.deepEqual(await mirror.push(line, commit, never), { kind: 'pushed' });
    assert.equal(github.head(line.branch), commit);

    const entries = readdirSync(join(t.dir, 'mirror'), { recursive: true, withFileTypes: true });
    for (const { parentPath, name } of entries.filter((entry) => entry.isFile())) {
      assert.doesNotMatch(readFileSync(join(parentPath, name), 'latin1'), /token-|Authorization/);
    }
  });

  it("gives a ruleset's words, and those of a missing permission", async () => {
    github.faults.rejectPush('Commits must be signed', { times: 1 });
    const ruled = await mirror.push(line, commit, never);
    assert.match(ruled.kind === 'rejected' ? ruled.words : ruled.kind, /Commits must be signed/);

    remote.token = 'token-outsider';
    const denied = await mirror.push(line, commit, never);
    assert.match(denied.kind === 'rejected' ? denied.words : denied.kind, /denied to outsider/);
    assert.equal(github.head(line.branch), undefined);
  });

  it('throws when the remote is down, and hangs up on a silent one when stopped', async () => {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    remote.url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/acme/docs.git`;
    const stop = new AbortController();
    const stopped = assert.rejects(mirror.push(line, commit, stop.signal), { name: 'AbortError' });
    await once(server, 'request');
    stop.abort();
    await stopped;
    await once(server.close(), 'close');

    await assert.rejects(mirror.push(line, commit, never), /git push. failed/);
  });
});
