import assert from 'node:assert/strict';
import { priceUsage, hasPrice } from '../../../src/gateway/prices.ts';

const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
const cost = (name: string, usage: object, time = '12:00', price?: { input: number; output: number }) => {
  const [provider, ...model] = name.split('/');
  const at = new Date(`2026-11-02T${time}:00Z`);
  return priceUsage({ provider, model: model.join('/'), price }, { ...none, ...usage }, at)?.toFixed(4);
};

describe('the price of a request', () => {
  it('follows the time of day, the length of the context, the life of the cache and the tier', () => {
    assert.equal(cost('deepseek/deepseek-flash', { output: 1e6 }), '0.6000');
    assert.equal(cost('deepseek/deepseek-flash', { output: 1e6 }, '02:00'), '1.2000');
    assert.equal(cost('google/gemini-2.5-pro', { input: 1e5 }), '0.1250');
    assert.equal(cost('google/gemini-2.5-pro', { input: 1e6 }), '2.5000');
    assert.equal(cost('anthropic/claude-sonnet-4-5', { cacheWrite: 1e5 }), '0.3750');
    assert.equal(cost('anthropic/claude-sonnet-4-5', { cacheWrite: 1e5, cacheWriteHour: 1e5 }), '0.6000');
    assert.equal(cost('openai/gpt-5', { output: 1e6 }), '10.0000');
    assert.equal(cost('openai/gpt-5', { output: 1e6, serviceTier: 'priority' }), '20.0000');
  });

  it('is unknown for a made-up provider, an unlisted model, and one that is listed without rates', () => {
    for (const name of [
      'local/gpt-5',
      'my-openai/gpt-5',
      'openai/unheard-of',
      'cerebras/qwen-3-coder-480b',
    ]) {
      assert.equal(cost(name, { input: 1e6 }), undefined, name);
    }
    assert.equal(cost('openrouter/deepseek/deepseek-r1:free', { input: 1e6 }), '0.0000');
  });

  it("is the operator's where one is set, with the cache at the rate of input", () => {
    assert.equal(
      cost('openai/gpt-5', { input: 1e6, cacheRead: 1e6, output: 1e6 }, '12:00', { input: 1, output: 5 }),
      '7.0000',
    );
  });

  it('is known in advance for a model that Claude picks, but not for one that Codex picks', () => {
    assert.equal(hasPrice({ provider: 'anthropic' }), true);
    assert.equal(hasPrice({ provider: 'openai' }), false);
    assert.equal(hasPrice({ provider: 'local', model: 'm', price: { input: 0, output: 0 } }), true);
  });
});
