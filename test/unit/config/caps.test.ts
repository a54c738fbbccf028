import assert from 'node:assert/strict';
import { parseSettings } from '../../../src/config/index.ts';
import { checkCapsArePriced } from '../../../src/service/priced-caps.ts';

const local = 'model: local/any, baseUrl: "http://127.0.0.1:11434/v1"';
const priced = 'model: deepseek/deepseek-flash, env: [DEEPSEEK_API_KEY]';
const env = { DEEPSEEK_API_KEY: 'the-key-of-the-model' };
const read = (budgets: string, agent = priced, router = '') =>
  parseSettings(
    'steward.yaml',
    `github: { repository: acme/docs }\npolicy: { allow: [owner] }\nagent: { ${agent} }\nrouter: { ${router} }\nbudgets: { ${budgets} }`,
  );

describe('the cost caps in the settings', () => {
  const check = (...written: Parameters<typeof read>) =>
    checkCapsArePriced(read(...written), { agentEnv: env, routerEnv: env });

  it('are 20 and 200 dollars, and `none` lifts one', () => {
    const caps = ['', 'ticketCost: none, dailyCost: 5'].map((written) => {
      const { ticketCost, dailyCost, writtenCaps } = read(written).budgets;
      return [ticketCost, dailyCost, writtenCaps];
    });
    assert.deepEqual(caps, [
      [20, 200, []],
      [undefined, 5, ['dailyCost']],
    ]);
    assert.throws(() => read('dailyCost: 0'), /above 0.*or none/);
  });

  it('are refused, where written, for a model behind the gateway that has no price', () => {
    assert.throws(() => check('ticketCost: 20', local), /budgets\.ticketCost .* local\/any.* agent\.price/);
    assert.throws(() => check('dailyCost: 5', priced, local), /budgets\.dailyCost .* router\.price/);

    check('', local);
    check('ticketCost: none', local);
    check('ticketCost: 5', priced, local);
    check('dailyCost: 5', `${local}, price: { input: 0, output: 0 }`);
    check('dailyCost: 5', 'use: custom, command: [my-agent]');
  });
});
