import assert from 'node:assert/strict';
import { chmod, mkdtemp, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import fc from 'fast-check';
import { loadRunnerSettings, parseSettings } from '../../../src/config/index.ts';
import { loadRunnerSecrets, loadSecrets } from '../../../src/config/secrets.ts';

describe('.env as people type it', () => {
  let directory, dotenv;
  before(async () => {
    directory = await mkdtemp(path.join(tmpdir(), 'steward-dotenv-'));
    dotenv = path.join(directory, '.env');
  });
  after(() => rm(directory, { recursive: true }));

  const agent = 'agent: { model: a/b, env: MODEL_KEY }';
  async function load(text, env = {}) {
    await writeFile(dotenv, `GITHUB_TOKEN=token-steward-bot\n${text}\n`);
    await chmod(dotenv, 0o644);
    const settings = `github: { repository: a/b }\npolicy: { allow: owner }\n${agent}`;
    return loadSecrets(parseSettings(path.join(directory, 'steward.yaml'), settings), env);
  }

  for (const [text, cause] of [
    ['MODEL_KEY="hunter2\nGITHUB_MERGE_TOKEN=hunter2', /quote without its partner/],
    ['MODEL_KEY="hunter2\nGITHUB_MERGE_TOKEN="hunter2"', /quote without its partner/],
    ['MODEL_KEY="hunter2\nGITHUB_MERGE_TOKEN=hunter2"', /runs on into the next variable/],
    ["MODEL_KEY='hunter2\n\nexport OTHER = hunter2'", /runs on into the next variable/],
    ['MODEL_KEY="hunter2\n# OLD=hunter2"', /runs on into the next variable/],
    ['MODEL_KEY=hunter2"', /quote without its partner/],
    ['MODEL_KEY="hunter2";', /text after the closing quote/],
    ['MODEL_KEY=hunter2 OTHER=hunter2', /another variable/],
    ['MODEL_KEY=hunter2GITHUB_MERGE_TOKEN=hunter2', /another variable/],
    ['MODEL_KEY=hunter2\\nOTHER_KEY=hunter2', /another variable/],
    ['MODEL_KEY:\nGITHUB_MERGE_TOKEN=hunter2', /another variable/],
    ['MODEL_KEY=hunter2#v8Tq', /cut at a #/],
    ['MODEL_KEY=#hunter2', /cut at a #/],
    ['MODEL_KEY=${HUNTER2}', /none is expanded/],
    ['MODEL_KEY="$HUNTER2"', /none is expanded/],
    ['MODEL_KEY=sk-$HUNTER2', /none is expanded/],
    ['MODEL_KEY=$hunter2', /none is expanded/],
    ['MODEL_KEY=`cat hunter2`', /none is expanded/],
    ['MODEL_KEY="`cat hunter2`"', /none is expanded/],
    ['MODEL_KEY=$(cat hunter2)', /none is expanded/],
    ['MODEL_KEY=“hunter2”', /curly quotes/],
    ['MODEL_KEY=hunter2\u200B', /invisible/],
  ] as const) {
    it(`refuses ${JSON.stringify(text)}`, () =>
      assert.rejects(load(text), ({ message }) => {
        assert.match(message, /\.env:2: MODEL_KEY /);
        assert.match(message, cause);
        assert.doesNotMatch(message, /hunter2/i);
        return true;
      }));
  }

  for (const [text, value] of [
    ['export  MODEL_KEY=1', '1'],
    ['MODEL_KEY="Xk3p#v8Tq" # a note', 'Xk3p#v8Tq'],
    ["MODEL_KEY=abc # it's a note", 'abc'],
    ["MODEL_KEY='${a}\"b'", '${a}"b'],
    ["MODEL_KEY='pa$word`a`=='", 'pa$word`a`=='],
    ['MODEL_KEY=pa$5$==', 'pa$5$=='],
    ['MODEL_KEY=`one\ntwo`', 'one\ntwo'],
    ['MODEL_KEY=old\nMODEL_KEY=new', 'new'],
    ['MODEL_KEY=\'{\n  "a": "b"\n}\'', '{\n  "a": "b"\n}'],
    ['MODEL_KEY="one\nAbc=\n-----END"\nA=1', 'one\nAbc=\n-----END'],
    ['SITE=${HOST}/#top\nMODEL_KEY=abc', 'abc'],
  ]) {
    it(`reads ${JSON.stringify(text)}`, async () =>
      assert.equal((await load(text)).agentEnv.MODEL_KEY, value));
  }

  it('gives each secret as it was meant, or refuses, whatever quotes and line ends are mistyped', async () => {
    const quote = fc.constantFrom('', '', '"', '"', "'", '`', '“');
    const line = fc.tuple(
      fc.constantFrom('', 'export '),
      quote,
      quote,
      fc.constantFrom('\n', '\n', '\n\n', ' ', ''),
    );
    const values = { MODEL_KEY: 'model-key', GITHUB_MERGE_TOKEN: 'merge-token' };
    let accepted = 0;
    await fc.assert(
      fc.asyncProperty(
        fc.shuffledSubarray(Object.keys(values), { minLength: 2 }),
        line,
        line,
        async (names, ...lines) => {
          const text = lines.map(
            ([start, open, close, end], at) =>
              `${start}${names[at]}=${open}${values[names[at]]}${close}${end}`,
          );
          const secrets = await load(text.join('')).catch(({ about }) => assert.equal(about, 'settings'));
          if (!secrets) return;
          accepted++;
          assert.deepEqual([secrets.agentEnv.MODEL_KEY, secrets.github.mergeToken], Object.values(values));
        },
      ),
      { seed: 1, numRuns: 300 },
    );
    assert.ok(accepted > 0);
  });

  it('refuses the second half of a wrapped key', () =>
    assert.rejects(load('MODEL_KEY=abc\ndef'), /\.env:3: This line is not NAME=value/));

  it('refuses one variable inside another in the environment too', () =>
    assert.rejects(load('', { MODEL_KEY: 'abc\nGITHUB_MERGE_TOKEN=def' }), /MODEL_KEY runs on/));

  it('is made private, on a runner too', async () => {
    await load(`MODEL_KEY=abc\nSTEWARD_RUNNER_TOKEN=${'r'.repeat(16)}`);
    assert.equal((await stat(dotenv)).mode & 0o777, 0o600);

    await chmod(dotenv, 0o644);
    const file = path.join(directory, 'runner.yaml');
    await writeFile(file, `runner: { name: north, service: "http://127.0.0.1:1" }\n${agent}`);
    await loadRunnerSecrets(await loadRunnerSettings(file), {});
    assert.equal((await stat(dotenv)).mode & 0o777, 0o600);
  });
});
