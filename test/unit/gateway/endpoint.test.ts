import assert from 'node:assert/strict';
import { modelEndpoint, type ModelSettings } from '../../../src/gateway/endpoint.ts';
import { withOwnKeyOnly } from '../../../src/gateway/keys.ts';
import { Scrubber } from '../../../src/gateway/scrubber.ts';
import { behindGateway } from '../../../src/runner/agent/behind-gateway.ts';

const baseUrl = 'http://127.0.0.1:1/v1';
const endpoint = (settings: Partial<ModelSettings>) =>
  modelEndpoint({ use: 'opencode', env: {}, ...settings });
const summary = (settings: Partial<ModelSettings>) => {
  const { provider, model, format, baseUrl, key } = endpoint(settings)!;
  return [provider, model, format, baseUrl, key].join(' ');
};

describe("a model's endpoint", () => {
  it("is the provider's own, with its key among the others", () => {
    const env = { OPENAI_API_KEY: 'o', OPENROUTER_API_KEY: 'r', ANTHROPIC_API_KEY: 'a' };

    assert.equal(
      summary({ model: 'openrouter/x/y', env }),
      'openrouter x/y chat https://openrouter.ai/api/v1 r',
    );
    assert.equal(summary({ use: 'codex', env }), 'openai  responses https://api.openai.com/v1 o');
    assert.equal(
      summary({ use: 'claude', model: 'opus[1m]', env }),
      'anthropic  anthropic https://api.anthropic.com/v1 a',
    );
    assert.equal(endpoint({ use: 'claude', model: 'claude-opus-4-6[1m]', env })?.model, 'claude-opus-4-6');
    assert.equal(summary({ model: 'anthropic/m', baseUrl, env }), `anthropic m anthropic ${baseUrl} a`);
  });

  it("follows the model where one provider has several formats, and leaves OpenCode's modes to it", () => {
    const env = { OPENCODE_API_KEY: 'z', OPENAI_API_KEY: 'o' };

    assert.match(summary({ model: 'opencode/claude-x', env }), / anthropic https:.*\/anthropic\/v1 z$/);
    assert.match(summary({ model: 'opencode/kimi-x', env }), / chat https:.*\/openai\/v1 z$/);
    assert.equal(endpoint({ model: 'openai/gpt-5-flex', env })?.model, undefined);
    assert.equal(endpoint({ model: 'openai/gpt-5-pro', env })?.model, 'gpt-5-pro');
  });

  it('is the baseUrl, with a key or without', () => {
    assert.equal(summary({ model: 'local/m', baseUrl }), `local m chat ${baseUrl} `);
    assert.equal(
      summary({ model: 'local/m', baseUrl, env: { A: 'a', MY_API_KEY: 'k' } }),
      `local m chat ${baseUrl} k`,
    );
    for (const written of ['http://127.0.0.1:1', baseUrl, `${baseUrl}/`]) {
      assert.equal(endpoint({ use: 'claude', baseUrl: written })?.baseUrl, baseUrl);
      assert.equal(endpoint({ use: 'claude', env: { ANTHROPIC_BASE_URL: written } })?.baseUrl, baseUrl);
    }
  });

  it('is none for an agent outside the gateway', () => {
    const env = { ANTHROPIC_API_KEY: 'a', OPENAI_API_KEY: 'o' };
    const outside: Partial<ModelSettings>[] = [
      { use: 'custom', baseUrl, env },
      { use: 'codex', login: '/auth.json', env },
      { use: 'claude', env: { ...env, CLAUDE_CODE_USE_BEDROCK: '1' } },
      { model: 'togetherai/m', env },
      { model: 'deepseek/m', env },
    ];

    for (const settings of outside) assert.equal(endpoint(settings), undefined);
  });
});

describe('keeping keys from an agent', () => {
  const env = {
    STRIPE_API_KEY: 'for-the-tests',
    DEEPSEEK_API_KEY: 'the-agents-key',
    GEMINI_API_KEY: 'another-providers',
    COPY: 'Bearer the-agents-key',
    PROXY_API_KEY: 'the-routers-key',
  };
  const router = {
    use: 'opencode',
    model: 'proxy/m',
    baseUrl,
    env: { PROXY_API_KEY: 'the-routers-key' },
  } as const;

  it('gives it the token and its other variables, and no key of any model', () => {
    const agent = withOwnKeyOnly({ use: 'opencode', model: 'deepseek/m', env, hosts: [] }, router);
    const launched = behindGateway(agent, modelEndpoint(agent)!, { baseUrl, token: 'token' });

    assert.deepEqual(Object.entries(launched.env), [
      ['DEEPSEEK_API_KEY', 'token'],
      ['STRIPE_API_KEY', 'for-the-tests'],
    ]);
  });

  it('gives none to an agent with a login, and all to a custom one', () => {
    const { STRIPE_API_KEY } = env;

    assert.deepEqual(withOwnKeyOnly({ use: 'codex', login: '/auth.json', env }, router).env, {
      STRIPE_API_KEY,
    });
    assert.deepEqual(withOwnKeyOnly({ use: 'custom', env }, router).env, env);
  });

  it('takes a key out of a stream wherever that is split, and holds back nothing else', () => {
    const text = Buffer.from('é sk-sk-sk-12345 sk-sk-12345sk-sk-12345 sk-s');
    for (let size = 1; size <= text.length; size += 1) {
      const scrubber = new Scrubber('sk-sk-12345');
      const passed: Buffer[] = [];
      for (let at = 0; at < text.length; at += size) passed.push(scrubber.push(text.subarray(at, at + size)));

      assert.equal(Buffer.concat(passed).toString(), 'é sk-[redacted] [redacted][redacted] ');
      assert.equal(scrubber.end().toString(), 'sk-s');
    }
  });
});
