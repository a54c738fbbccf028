import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { readRunnerTokens } from '../../../src/config/runner-tokens.ts';
import { runnerSchema, settingsSchema } from '../../../src/config/schema.ts';
import { isRunnerToken } from '../../../src/http/runners/tokens.ts';

const [one, two] = ['the-first-of-two-tokens', 'the-second-of-two-tokens'];

describe("runners' tokens", () => {
  let stateDir;
  beforeEach(() => (stateDir = mkdtempSync(path.join(tmpdir(), 'steward-tokens-'))));
  afterEach(() => rmSync(stateDir, { recursive: true }));
  const admits = (env, name, token) => isRunnerToken(name, token, readRunnerTokens(env), stateDir);

  it('each admit the runner that they name, and no other', () => {
    const env = { STEWARD_RUNNER_TOKEN_FAR_NORTH: one, STEWARD_RUNNER_TOKEN_south: two };
    assert.deepEqual(
      ['far-north', 'south', 'west'].map((name) => [admits(env, name, one), admits(env, name, two)].join()),
      ['true,false', 'false,true', 'false,false'],
    );
  });

  it('give the one without a name to the first runner that has it, until it is changed', () => {
    const env = { STEWARD_RUNNER_TOKEN: one, STEWARD_RUNNER_TOKEN_SOUTH: two };
    assert.equal(admits(env, 'west', 'a wrong one'), false);
    assert.deepEqual(
      ['south', 'north', 'west', 'north'].map((name) => admits(env, name, one)),
      [false, true, false, true],
    );
    assert.equal(admits({ STEWARD_RUNNER_TOKEN: two }, 'west', two), true);
  });

  it('are refused when there is none, one is short, or two are the same', () => {
    assert.throws(() => readRunnerTokens({}), /STEWARD_RUNNER_TOKEN_NORTH for the runner north/);
    assert.throws(() => readRunnerTokens({ STEWARD_RUNNER_TOKEN_A: 'short' }), /_A has .* fewer than 16/);
    const same = { STEWARD_RUNNER_TOKEN_A: one, STEWARD_RUNNER_TOKEN_B: one };
    assert.throws(() => readRunnerTokens(same), /_B is the same as STEWARD_RUNNER_TOKEN_A/);
  });

  it('never leave loopback without TLS', () => {
    const agent = { use: 'opencode', model: 'deepseek/deepseek-flash', env: ['DEEPSEEK_API_KEY'] };
    const rest = { agent, github: { repository: 'acme/docs' }, policy: { allow: ['owner'] } };
    const ofService = (runners) =>
      settingsSchema('/steward.yaml').safeParse({ ...rest, runners: { port: '7340', ...runners } }).error;
    const ofRunner = (service) =>
      runnerSchema('/steward.yaml').safeParse({ agent, runner: { name: 'north', service } }).error;

    for (const host of ['0.0.0.0', '::', '10.0.0.5'])
      assert.match(String(ofService({ host })), /in the clear/);
    for (const host of ['10.0.0.5', 'steward.example', '127.0.0.1.example'])
      assert.match(String(ofRunner(`http://${host}:7340`)), /in the clear/);
    assert.equal(ofService({ host: '::1' }), undefined);
    assert.equal(ofService({ host: '0.0.0.0', tls: { cert: 'cert.pem', key: 'key.pem' } }), undefined);
    for (const service of ['http://localhost:7340', 'http://[::1]:7340', 'https://steward.example'])
      assert.equal(ofRunner(service), undefined);
  });
});
