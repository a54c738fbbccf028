import assert from 'node:assert/strict';
import { generateKeyPairSync } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseSettings } from '../../../src/config/index.ts';
import { loadSecrets } from '../../../src/config/secrets.ts';

describe('secrets', () => {
  let directory;
  beforeEach(async () => (directory = await mkdtemp(path.join(tmpdir(), 'steward-secrets-'))));
  afterEach(() => rm(directory, { recursive: true }));

  const GITHUB_TOKEN = 'token-steward-bot';
  const saveDotenv = (text) => writeFile(path.join(directory, '.env'), text);
  function load(env, agent = [], router = undefined) {
    const settings = {
      github: { repository: 'acme/docs' },
      agent: { model: 'a/b', env: agent },
      router: { env: router },
      policy: { allow: 'owner' },
    };
    return loadSecrets(parseSettings(path.join(directory, 'steward.yaml'), JSON.stringify(settings)), env);
  }

  it('come from the environment first, then from .env, which stays out of the process', async () => {
    await saveDotenv(
      '\uFEFFGITHUB_TOKEN=overridden\r\n\r\n# keys\r\nexport ONE_KEY="first-key"\r\nTWO = 2 \r\n',
    );
    const secrets = await load({ GITHUB_TOKEN, TWO: '', OTHER: 'x' }, ['ONE_KEY'], ['TWO']);
    assert.deepEqual(secrets.github.credential, { token: GITHUB_TOKEN });
    assert.deepEqual([secrets.agentEnv, secrets.routerEnv], [{ ONE_KEY: 'first-key' }, { TWO: '2' }]);
    assert.deepEqual(secrets.env, { GITHUB_TOKEN, ONE_KEY: 'first-key', TWO: '2', OTHER: 'x' });
    assert.deepEqual(secrets.known, [GITHUB_TOKEN, 'overridden', 'first-key']);
    assert.equal(process.env.ONE_KEY, undefined);
  });

  it('are not hidden by the line above them in .env', async () => {
    for (const above of ['  ', '\t# a note', 'EMPTY=', 'EMPTY=  ', 'EMPTY=""']) {
      await saveDotenv(`A=1\n${above}\nGITHUB_MERGE_TOKEN=merge-token\n`);
      assert.equal((await load({ GITHUB_TOKEN })).github.mergeToken, 'merge-token', above);
    }
    for (const below of ['\nGITHUB_MERGE_TOKEN=merge-token\n', '\n# a note', '\n', '']) {
      await saveDotenv(`A=1\nKEY hunter2${below}`);
      await assert.rejects(load({ GITHUB_TOKEN }), { message: /\.env:2: This line is not NAME=value[^2]*$/ });
    }
  });

  it('are known by name or shape, and harmless values are not', async () => {
    const secret = { MODEL_API_KEY: 'plain-words', ODD: 'a1'.repeat(16), PROXY: 'http://me:pw@proxy.test' };
    const harmless = {
      DEBUG: '1',
      A_KEY: 'none',
      TOKEN_URL: 'https://m.test/v1',
      MODEL: 'claude-sonnet-4-5',
    };
    const own = { GITHUB_TOKEN, GITHUB_MERGE_TOKEN: `${GITHUB_TOKEN}-merge`, TEMPORAL_API_KEY: 'cloud-key' };
    const { known, redact } = await load(
      { ...own, ...secret, ...harmless, GITHUB_SHA: 'b2'.repeat(20), TEMPORAL_ADDRESS: '127.0.0.1:7233' },
      Object.keys({ ...secret, ...harmless }),
    );
    assert.deepEqual(known.toSorted(), Object.values({ ...own, ...secret }).sort());
    assert.equal(redact(`1 ${own.GITHUB_MERGE_TOKEN}, plain-words`), '1 [redacted], [redacted]');
  });

  describe('of a GitHub App', () => {
    const pair = generateKeyPairSync('rsa', { modulusLength: 2048 });
    const privateKey = pair.privateKey.export({ type: 'pkcs1', format: 'pem' }).toString();

    it('give the same key however it was saved, and hide it in each form', async () => {
      await writeFile(path.join(directory, 'app.pem'), `\uFEFF${privateKey.replaceAll('\n', '\r\n')}`);
      const forms = ['\n', '\r\n', '\\n', ' '].map((ending) => privateKey.replaceAll('\n', ending));
      const lines = forms.map((form) => `GITHUB_APP_PRIVATE_KEY="${form}"`);
      for (const line of [
        ...lines,
        `GITHUB_APP_PRIVATE_KEY=${forms[2]}`,
        'GITHUB_APP_PRIVATE_KEY_FILE=app.pem',
      ]) {
        await saveDotenv(`${line}\nGITHUB_APP_ID=42\n`);
        const { github, redact } = await load({ GITHUB_TOKEN });
        assert.deepEqual(github.credential, { app: { id: '42', privateKey } });
        for (const form of forms) assert.doesNotMatch(redact(form), /[\w+/]{20}/);
      }
    });

    it('are refused with the fix, and without showing the key', async () => {
      const GITHUB_APP_ID = '42';
      for (const [env, message] of [
        [{ GITHUB_APP_ID }, /exactly one of/],
        [{ GITHUB_APP_PRIVATE_KEY: privateKey }, /GITHUB_APP_ID is not set/],
        [
          { GITHUB_APP_ID, GITHUB_APP_PRIVATE_KEY: privateKey.slice(0, 900) },
          /^GITHUB_APP_PRIVATE_KEY does not hold/,
        ],
        [{ GITHUB_APP_ID, GITHUB_APP_PRIVATE_KEY_FILE: 'none.pem' }, /none\.pem does not exist/],
        [{ GITHUB_APP_ID, GITHUB_APP_PRIVATE_KEY_FILE: privateKey }, /^\w+ takes a path[^-]*$/],
      ] as const) {
        await assert.rejects(load(env), { about: 'settings', message });
      }
    });
  });

  it('are refused, with the fix, when missing, mangled or handed to an agent', async () => {
    const refused = (loading, message) => assert.rejects(loading, { about: 'settings', message });
    await refused(load({}), /GITHUB_TOKEN is not set.*\.env/);
    await refused(load({ GITHUB_TOKEN: '“token”' }), /Copy it again/);
    await refused(load({ GITHUB_TOKEN }, [], ['KEY']), /KEY is listed in router.env but is not set/);
    await refused(
      load({ GITHUB_TOKEN, GH_TOKEN: GITHUB_TOKEN }, ['GH_TOKEN']),
      /GH_TOKEN holds one of Steward's/,
    );
  });
});
