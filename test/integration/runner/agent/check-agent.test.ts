import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { claude } from '../../../../src/runner/agent/profiles/claude.ts';
import { opencode } from '../../../../src/runner/agent/profiles/opencode.ts';
import { checkAgent, type AgentSettings } from '../../../../src/runner/index.ts';

const check = (settings: Partial<AgentSettings>) =>
  checkAgent({ use: 'opencode', env: {}, hosts: [], ...settings });
const command = [process.execPath];

describe("checking an agent's settings", () => {
  const mistakes: [string, Partial<AgentSettings>, RegExp][] = [
    ['no model', {}, /provider\/model/],
    ['a model without its provider', { model: 'gpt' }, /provider\/model/],
    ['no key', { model: 'deepseek/any' }, /DEEPSEEK_API_KEY.*agent\.env/],
    ['an unknown provider', { model: 'acme/any' }, /agent\.hosts/],
    ['an address that is none', { model: 'a/b', baseUrl: 'localhost:11434' }, /agent\.baseUrl/],
    ['a missing login', { model: 'openai/any', login: '/no/such/auth.json' }, /agent\.login/],
    ['a missing adapter', { use: 'codex', command: ['no-such-adapter'] }, /"no-such-adapter".*npm install/],
    ['Codex with no key', { use: 'codex', command }, /OPENAI_API_KEY/],
    ['Claude with no key', { use: 'claude', command }, /ANTHROPIC_API_KEY/],
    [
      "Claude with a subscription's login",
      { use: 'claude', command, login: 'package.json' },
      /terms.*Remove agent\.login.*ANTHROPIC_API_KEY/,
    ],
    [
      "Claude with a subscription's token",
      { use: 'claude', command, env: { CLAUDE_CODE_OAUTH_TOKEN: 'x' } },
      /terms.*Remove CLAUDE_CODE_OAUTH_TOKEN/,
    ],
    [
      'Codex with a login and an address',
      { use: 'codex', command, login: 'package.json', baseUrl: 'https://a.example' },
      /Remove agent\.baseUrl/,
    ],
    ['a login that is no JSON', { use: 'codex', command, login: 'README.md' }, /not the JSON file/],
    ['a custom agent with no command', { use: 'custom' }, /agent\.command/],
    ['a program that cannot be run', { use: 'custom', command: ['./package.json'] }, /not found/],
    ['a custom agent with a login', { use: 'custom', command, login: 'auth.json' }, /Remove agent\.login/],
  ];
  for (const [mistake, settings, message] of mistakes) {
    it(`names the fix for ${mistake}`, () =>
      assert.rejects(check(settings), { name: 'SetupError', message }));
  }

  it("goes by what OpenCode's login holds for the provider", async () => {
    const dir = mkdtempSync(join(tmpdir(), 'steward-login-'));
    const login = join(dir, 'auth.json');
    const [oauth, api] = [{ type: 'oauth' }, { type: 'api' }];
    writeFileSync(login, JSON.stringify({ anthropic: oauth, xai: oauth, google: oauth, deepseek: api }));
    const baseUrl = 'https://a.example';
    try {
      await assert.rejects(check({ login, model: 'anthropic/any' }), /terms/);
      await assert.rejects(check({ login, model: 'groq/any' }), /nothing for the provider "groq"/);
      await assert.rejects(check({ login, model: 'google/any' }), /renews its tokens/);
      await assert.rejects(check({ login, model: 'xai/any', baseUrl }), /Remove agent\.baseUrl/);
      await check({ login, model: 'xai/any' });
      await check({ login, model: 'deepseek/any', baseUrl });
      await check({ login, model: 'groq/any', env: { GROQ_API_KEY: 'key' } });
    } finally {
      rmSync(dir, { recursive: true });
    }
  });

  const places = { cwd: '.', home: '.', tmp: '.', state: '.' };

  it("lets xAI's login renew its tokens", () => {
    const settings = { use: 'opencode', model: 'xai/any', login: 'auth.json', env: {}, hosts: [] };
    assert.deepEqual(opencode.configure(settings, places).hosts, ['api.x.ai', 'auth.x.ai']);
  });

  it("has Claude wait for Steward's slow tools", () => {
    const { env } = claude.configure({ use: 'claude', env: { ANTHROPIC_API_KEY: 'key' }, hosts: [] }, places);
    assert.ok(Number(env.MCP_TOOL_TIMEOUT) >= 3_600_000);
  });

  it('accepts a key, a local model, a listed host and a program on PATH', async () => {
    await assert.doesNotReject(check({ model: 'openrouter/acme/any', env: { OPENROUTER_API_KEY: 'key' } }));
    await assert.doesNotReject(check({ model: 'local/any', baseUrl: 'http://127.0.0.1:11434/v1' }));
    await assert.doesNotReject(check({ model: 'acme/any', hosts: ['api.acme.example'] }));
    await assert.doesNotReject(check({ use: 'custom', command: ['git', 'acp'] }));
  });
});
