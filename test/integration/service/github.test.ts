import assert from 'node:assert/strict';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseSettings } from '../../../src/config/index.ts';
import { loadSecrets } from '../../../src/config/secrets.ts';
import { connectAccount } from '../../../src/service/forge.ts';
import { startGitHub } from '../../support/github/index.ts';
import { openPull, permit } from '../platforms/github/stage.ts';

describe('opening GitHub', () => {
  let github, directory;
  beforeEach(async () => {
    github = await startGitHub();
    directory = await mkdtemp(path.join(tmpdir(), 'steward-github-'));
  });
  afterEach(() => Promise.all([github.close(), rm(directory, { recursive: true })]));

  const GITHUB_TOKEN = 'token-steward-bot';
  async function open(env, more = {}) {
    const written = {
      github: { repository: 'acme/docs', apiUrl: github.url, ...more },
      agent: { model: 'a/b' },
      policy: { allow: 'owner' },
    };
    const settings = parseSettings(path.join(directory, 'steward.yaml'), JSON.stringify(written));
    const secrets = await loadSecrets(settings, env);
    const account = await connectAccount('github', settings, secrets);
    const { forge, merger } = account.open((await account.list([])).repositories[0], 'github');
    return { secrets, account, github: forge, merger };
  }

  it('merges as the account of GITHUB_MERGE_TOKEN, and names that token when it is wrong', async () => {
    const { merger } = await open({ GITHUB_TOKEN, GITHUB_MERGE_TOKEN: 'token-writer' });
    const pull = await openPull(github.as('steward-bot'));
    await merger.merge('github:1', pull.head(), permit);
    assert.equal(pull.record.pull.merge.by.login, 'writer');
    await assert.rejects(open({ GITHUB_TOKEN, GITHUB_MERGE_TOKEN: 'wrong' }), /rejected GITHUB_MERGE_TOKEN/);
  });

  it("makes each of an App's tokens a known secret", async () => {
    const app = github.installApp();
    const { secrets, github: opened } = await open(app.env);
    await opened.remote('push');
    assert.equal(secrets.redact(app.tokens.join(' ')), '[redacted] [redacted]');
  });

  it('listens only with a webhook, which needs its secret', async () => {
    const webhook = { port: 8787 };
    assert.equal((await open({ GITHUB_TOKEN })).account.listen, undefined);
    assert.ok((await open({ GITHUB_TOKEN, GITHUB_WEBHOOK_SECRET: 'a secret' }, { webhook })).account.listen);
    await assert.rejects(open({ GITHUB_TOKEN }, { webhook }), {
      about: 'settings',
      message: /WEBHOOK_SECRET/,
    });
  });
});
