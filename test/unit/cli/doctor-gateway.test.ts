import assert from 'node:assert/strict';
import { gatewayFindings } from '../../../src/cli/doctor/gateway.ts';
import type { ModelSettings } from '../../../src/gateway/endpoint.ts';

const env = { DEEPSEEK_API_KEY: 'the-agents-key', OPENAI_API_KEY: 'the-routers-key' };
const deepseek: ModelSettings = { use: 'opencode', model: 'deepseek/deepseek-flash', env };

const said = (agent: ModelSettings, sandbox = 'bubblewrap') =>
  gatewayFindings(
    { agent: { ...agent, sandbox }, router: { use: 'codex', model: 'gpt-5' } },
    { agentEnv: agent.env, routerEnv: env },
    ['agent', 'router'],
  )
    .map(({ state, message }) => `${state}: ${message}`)
    .join('\n');

describe('the doctor on the gateway', () => {
  it("names the key that it holds for each role, and the other one's", () => {
    assert.match(
      said(deepseek),
      /^ok: It holds DEEPSEEK_API_KEY, .*not see OPENAI_API_KEY.*\nok: It holds OPENAI_API_KEY/,
    );
    assert.match(said({ ...deepseek, baseUrl: 'http://localhost:1', env: {} }), /^ok: .*needs no key/);
  });

  it('warns where a key is spent at a price that it does not know', () => {
    assert.match(said({ use: 'codex', env }), /^warning: .*no price.*agent\.price, or name agent\.model/);
  });

  it('says what a login, a custom agent, an unknown provider and no sandbox give up', () => {
    assert.match(
      said({ ...deepseek, login: '/auth.json' }),
      /^warning: .*tokens in agent\.login.*cap cannot/,
    );
    assert.match(said({ use: 'custom', env }), /^warning: .*custom agent, so it sees every key/);
    assert.match(said({ ...deepseek, model: 'togetherai/m' }), /^warning: .*no address for its provider/);
    assert.match(said(deepseek, 'none'), /^warning: .*sandbox: none.*unmetered/);
  });
});
