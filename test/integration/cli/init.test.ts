import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { chmod, mkdtemp, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { Command } from 'commander';
import { addInit } from '../../../src/cli/commands/init.ts';
import { loadSettings } from '../../../src/config/index.ts';
import { startGitHub } from '../../support/github/index.ts';
import { Checkout } from '../git/remote.ts';

describe('steward init', () => {
  let directory, file;
  beforeEach(async () => {
    directory = await mkdtemp(path.join(tmpdir(), 'steward-init-'));
    file = path.join(directory, 'steward.yaml');
  });
  afterEach(() => rm(directory, { recursive: true }));

  const least = ['--repository', 'acme/docs', '--allow', 'owner', '--model', 'deepseek/deepseek-flash'];

  /** With `typed`, in a terminal whose user answers each prompt in turn, and then presses Ctrl-C. */
  async function init(args, typed?: string[], env = {}) {
    const [input, output] = [0, 1].map(() => Object.assign(new PassThrough(), { isTTY: Boolean(typed) }));
    let said = '';
    output.on('data', (chunk) => {
      said += chunk;
      if (String(chunk).includes('?'))
        setImmediate(() => input.write(typed.length ? `${typed.shift()}\r` : '\x03'));
    });
    const program = new Command().option('--config <file>').exitOverride();
    addInit(program, { input, output }, env);
    await program.parseAsync(['init', '--config', file, ...args], { from: 'user' });
    return said;
  }

  function cloneOf(url) {
    execFileSync('git', ['init', '--quiet', directory]);
    execFileSync('git', ['-C', directory, 'remote', 'add', 'origin', url]);
  }

  it("writes a file that loads, lists the provider's key and names the next steps", async () => {
    const said = await init([...least, '--allow', '@Writer,007', 'team:acme/core']);
    const { github, agent, policy } = await loadSettings(file);
    assert.equal(github.repositories.join(), 'acme/docs');
    assert.deepEqual(policy.allow, ['owner', 'writer', '007', 'team:acme/core']);
    assert.deepEqual([agent.env, agent.sandbox], [['DEEPSEEK_API_KEY'], 'bubblewrap']);
    assert.match(said, /GITHUB_TOKEN.*DEEPSEEK_API_KEY.*steward start/s);
  });

  it('sets up a Gitea, named by its address or by its API', async () => {
    for (const flags of [
      ['--gitea', 'http://127.0.0.1:1'],
      ['--api-url', 'http://127.0.0.1:1/api/v1'],
    ]) {
      assert.match(await init([...least, '--force', ...flags]), /write:repository.* as GITEA_TOKEN/);
      assert.equal((await loadSettings(file)).gitea.url, 'http://127.0.0.1:1');
    }
  });

  it('takes another agent, sandbox and API', async () => {
    const flags = ['--agent', 'custom', '--command', 'my-agent #acp', '--sandbox', 'none'];
    await init([...least, ...flags, '--api-url', 'http://127.0.0.1:1']);
    const { github, agent } = await loadSettings(file);
    assert.deepEqual(
      [github.apiUrl, agent.command, agent.sandbox],
      ['http://127.0.0.1:1', ['my-agent', '#acp'], 'none'],
    );
  });

  it('takes a list and patterns, but no names of two servers', async () => {
    await init([...least, '--repository', 'Acme/Site,acme/lib-*', 'acme/docs']);
    assert.deepEqual((await loadSettings(file)).github.repositories, [
      'acme/docs',
      'acme/site',
      'acme/lib-*',
    ]);
    await assert.rejects(
      init([...least, '--force', '--repository', 'a.test/a/b', 'b.test/a/c']),
      /several on one server/,
    );
  });

  it('takes the repository from the git remote, without its credentials', async () => {
    cloneOf('https://me:hunter2@github.com/Acme/Site.git');
    const said = await init(['--allow', 'owner', '--agent', 'claude']);
    const { github, agent } = await loadSettings(file);
    assert.deepEqual([github.repositories.join(), agent.env], ['acme/site', ['ANTHROPIC_API_KEY']]);
    assert.doesNotMatch(said + (await readFile(file)), /hunter2/);
  });

  it('asks in a terminal, and again after an answer that it cannot use', async () => {
    cloneOf('git@github.com:acme/site.git');
    const said = await init([], ['', 'owner, writer', 'gpt', 'openai/gpt', '', '']);
    assert.match(said, /\[acme\/site\].*Give PROVIDER\/MODEL/s);
    const { github, agent, policy } = await loadSettings(file);
    assert.deepEqual(
      [github.repositories.join(), policy.allow, agent.model],
      ['acme/site', ['owner', 'writer'], 'openai/gpt'],
    );
  });

  describe('and the secrets', () => {
    let github, flags;
    before(async () => {
      github = await startGitHub();
      flags = [...least, '--force', '--api-url', github.url];
    });
    after(() => github.close());

    const dotenv = () => path.join(directory, '.env');
    const saved = async () => [await readFile(dotenv(), 'utf8'), (await stat(dotenv())).mode & 0o777];
    const both = "GITHUB_TOKEN=token-steward-bot\nDEEPSEEK_API_KEY='hunter2#$X'\n";

    it('asks for them without showing them, and writes them privately', async () => {
      const said = await init(flags, ['token-steward-bot', '"hunter2"', 'hunter2#$X']);
      assert.deepEqual(await saved(), [both, 0o600]);
      assert.match(said, /classic.*Give the value alone/s);
      assert.doesNotMatch(said, /token-steward-bot|hunter2|Warning|=\.\.\./);
    });

    it('leaves a private file to fill in when there is no terminal', async () => {
      await init(flags);
      assert.deepEqual(await saved(), ['GITHUB_TOKEN=\nDEEPSEEK_API_KEY=\n', 0o600]);
    });

    it('takes them from the environment only on request', async () => {
      const env = { GITHUB_TOKEN: 'token-steward-bot', DEEPSEEK_API_KEY: 'hunter2#$X' };
      await init(flags, [], env);
      assert.equal(existsSync(dotenv()), false);
      await init([...flags, '--save-secrets'], undefined, env);
      assert.deepEqual(await saved(), [both, 0o600]);
    });

    it('keeps what a .env holds, and makes it private', async () => {
      await writeFile(dotenv(), 'GITHUB_TOKEN=token-steward-bot');
      await chmod(dotenv(), 0o644);
      await init(flags, ['hunter2#$X']);
      assert.deepEqual(await saved(), [both, 0o600]);
    });

    it('writes neither file when cancelled at one', async () => {
      await assert.rejects(init(flags, ['token-steward-bot']), /Cancelled/);
      assert.deepEqual([existsSync(file), existsSync(dotenv())], [false, false]);
    });
  });

  it('writes nothing when cancelled, or when a flag is missing or wrong', async () => {
    await assert.rejects(init([], ['acme/docs']), /Cancelled/);
    await assert.rejects(init([]), { about: 'settings', message: /--repository is missing/ });
    await assert.rejects(
      init([...least, '--repository', 'https://git.acme.test/a/b']),
      /--api-url is missing/,
    );
    await assert.rejects(init([...least, '--api-url', 'nowhere']), /Nothing was written: github.apiUrl/);
    assert.equal(existsSync(file), false);
  });

  it('proposes the commands from the checkout that it runs in, while there is no token', async () => {
    cloneOf('git@github.com:acme/docs.git');
    const checkout = new Checkout(directory);
    checkout.git('config', 'user.name', 'A');
    checkout.git('config', 'user.email', 'a@example.com');
    checkout.commit({ 'Cargo.toml': '[workspace]\n' });
    assert.match(await init(least), /From the files of acme.docs:\n {2}prepare: cargo fetch\n/);
    const { prepare, check } = (await loadSettings(file)).workspace;
    assert.deepEqual([prepare, check], ['cargo fetch', 'cargo test --workspace']);

    await init([...least.slice(2), '--repository', 'acme/other', '--force']);
    assert.equal((await loadSettings(file)).workspace.prepare, undefined);
  });

  it('proposes them for each repository on the forge', async () => {
    const github = await startGitHub();
    github.addRepository('acme/Lib', { files: { 'package.json': '{ "scripts": { "test": "mocha" } }' } });
    await writeFile(path.join(directory, '.env'), 'GITHUB_TOKEN=token-steward-bot');
    await init([...least.slice(2), '--repository', 'acme/*', '--api-url', github.url]).finally(() =>
      github.close(),
    );
    const { repositories } = await loadSettings(file);
    assert.deepEqual(
      repositories.map(({ pattern, workspace }) => [pattern, workspace.prepare, workspace.check]),
      [['acme/lib', 'npm install', 'npm test']],
    );
  });

  it('warns when the token belongs to someone on the allow list', async () => {
    const github = await startGitHub();
    const initWith = async (token) => {
      await writeFile(path.join(directory, '.env'), `GITHUB_TOKEN=${token}`);
      return init([...least, '--force', '--api-url', github.url]);
    };
    try {
      assert.match(await initWith('token-owner'), /Warning: .* owner, who is on policy.allow/);
      assert.doesNotMatch(await initWith('token-steward-bot'), /Warning/);
      assert.match(await initWith('expired'), /Warning: GitHub rejected GITHUB_TOKEN/);
    } finally {
      await github.close();
    }
  });

  it('replaces a file only when forced', async () => {
    await writeFile(file, 'mine');
    await assert.rejects(init(least), /--force/);
    assert.equal(await readFile(file, 'utf8'), 'mine');
    await init([...least, '--force']);
    assert.equal((await loadSettings(file)).github.repositories.join(), 'acme/docs');
  });
});
