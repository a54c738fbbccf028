import assert from 'node:assert/strict';
import { checkAgent, type AgentSettings } from '../../../src/runner/index.ts';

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
    ['a custom agent with no command', { use: 'custom' }, /agent\.command/],
    ['a program that cannot be run', { use: 'custom', command: ['./package.json'] }, /not found/],
    ['a custom agent with a login', { use: 'custom', command, login: 'auth.json' }, /Remove agent\.login/],
  ];
  for (const [mistake, settings, message] of mistakes) {
    it(`names the fix for ${mistake}`, () =>
      assert.rejects(check(settings), { name: 'SetupError', message }));
  }

  it('accepts a key, a local model, a listed host and a program on PATH', async () => {
    await assert.doesNotReject(check({ model: 'openrouter/acme/any', env: { OPENROUTER_API_KEY: 'key' } }));
    await assert.doesNotReject(check({ model: 'local/any', baseUrl: 'http://127.0.0.1:11434/v1' }));
    await assert.doesNotReject(check({ model: 'acme/any', hosts: ['api.acme.example'] }));
    await assert.doesNotReject(check({ use: 'custom', command: ['git', 'acp'] }));
  });
});
