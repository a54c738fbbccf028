import assert from 'node:assert/strict';
import { parseSettings } from '../../../src/config/index.ts';

const settings = (price: string, router = '{}') =>
  parseSettings(
    'steward.yaml',
    `github: { repository: a/b }\npolicy: { allow: [owner] }\nagent: { model: a/b, price: ${price} }\nrouter: ${router}\n`,
  );

describe("a model's price in the settings", () => {
  it("is the router's too, unless that has another model", () => {
    const written = '{ input: $0.125, output: 2, cacheRead: 0 }';
    const price = { input: 0.125, output: 2, cacheRead: 0 };

    assert.deepEqual([settings(written).agent.price, settings(written).router.price], [price, price]);
    assert.equal(settings(written, '{ model: a/c }').router.price, undefined);
  });

  it('needs input and output, as amounts', () => {
    assert.throws(() => settings('{ input: 1 }'), /agent\.price\.output is missing/);
    assert.throws(() => settings('{ input: -1, output: 1 }'), /agent\.price\.input cannot be/);
    assert.throws(() => settings('{ input: 0,3, output: 1 }'), /a comma ends a value/);
    assert.throws(() => settings('3'), /agent\.price must hold settings/);
  });
});
