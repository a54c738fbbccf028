import assert from 'node:assert/strict';
import { parseSettings } from '../../../src/config/index.ts';
import { routerWithModel } from '../../../src/config/router-section.ts';

const settingsOf = (agent, router = '') =>
  parseSettings(
    '/team/steward.yaml',
    `router: { ${router} }\nagent: { ${agent} }\ngithub: { repository: acme/docs }\npolicy: { allow: owner }`,
  );
const routerOf = (agent, router?) => settingsOf(agent, router).router;

const deepseek = 'model: deepseek/deepseek-flash, env: DEEPSEEK_API_KEY';
const claude = 'use: claude, env: ANTHROPIC_API_KEY';
const local = 'model: local/qwen, baseUrl: "http://127.0.0.1:11434/v1"';
const custom = 'use: custom, command: [my-agent]';

describe("the router's settings", () => {
  it('are direct where a model is named that the gateway serves', () => {
    for (const [agent, router] of [
      [deepseek],
      [local],
      [deepseek, 'model: deepseek/deepseek-v4-pro'],
      [deepseek, 'baseUrl: "http://m.test/v1"'],
      [`${claude}, model: claude-opus-4-5, command: [/opt/claude-agent-acp]`],
      [`${claude}, model: opus`, 'model: claude-haiku-4-5'],
      ['use: codex, model: gpt-5, env: OPENAI_API_KEY'],
    ])
      assert.equal(routerOf(agent, router).direct, true, `${agent} and ${router}`);
  });

  it('leave the routing to an agent everywhere else', () => {
    for (const [agent, router] of [
      [deepseek, 'use: opencode'],
      [claude, `use: opencode, ${deepseek}`],
      [deepseek, 'command: [opencode, acp]'],
      [`${custom}, ${local}`],
      [claude],
      [`${claude}, model: sonnet`],
      [`${claude}, model: claude-opus-4-5`, 'model: haiku'],
      ['use: claude, model: claude-opus-4-5, env: [ANTHROPIC_API_KEY, ANTHROPIC_CUSTOM_HEADERS]'],
      ['use: codex, model: gpt-5, login: auth.json'],
      ['model: azure/gpt-5, env: AZURE_API_KEY, hosts: m.test'],
      ['model: opencode/claude-haiku-4-5, env: OPENCODE_API_KEY'],
    ])
      assert.equal(routerOf(agent, router).direct, false, `${agent} and ${router}`);
  });

  it("give a direct router the agent's model or another provider's, but never its program or login", () => {
    const own = { use: 'opencode', model: 'deepseek/deepseek-flash', env: ['DEEPSEEK_API_KEY'] };
    const proxied = 'use: codex, model: a/large, baseUrl: "http://m.test/v1", price: { input: 1, output: 2 }';
    for (const agent of [custom, claude, proxied, 'model: openai/gpt-5, login: auth.json'])
      assert.deepEqual(routerOf(agent, `use: direct, ${deepseek}`), { ...own, hosts: [], direct: true });

    const { use, baseUrl, price } = routerOf(proxied, 'use: direct, model: a/small');
    assert.deepEqual([use, baseUrl, price], ['codex', 'http://m.test/v1', undefined]);
  });

  it('refuse a direct router that cannot work, with the fix', () => {
    for (const [agent, router, message] of [
      [custom, '', /router.model is missing. Give PROVIDER\/MODEL/],
      [deepseek, 'model: flash', /router.model names no provider/],
      [`${claude}, model: sonnet`, '', /router.model is an alias.*claude-haiku/],
      ['use: codex, model: gpt-5, login: auth.json', '', /router.env gives no key.*OPENAI_API_KEY/],
      [deepseek, 'model: local/qwen', /router.baseUrl is missing/],
      [deepseek, 'command: [opencode]', /router.command is for an agent/],
      [deepseek, 'login: auth.json', /router.login is for an agent/],
    ])
      assert.throws(() => routerOf(agent, `use: direct, ${router}`), message);
    assert.throws(() => routerOf('use: direct'), /agent.use/);
  });
});

describe('a router with a model that is only tried', () => {
  const both = 'model: deepseek/deepseek-flash, env: [DEEPSEEK_API_KEY, OPENAI_API_KEY]';
  const proxy = 'baseUrl: "http://m.test/v1"';

  it('has the price that the settings give that model, and no other', () => {
    const settings = settingsOf(
      `${local}, price: { input: 5, output: 5 }`,
      'model: local/small, price: { input: 1, output: 1 }',
    );

    assert.deepEqual(
      ['local/small', 'local/qwen', 'local/new'].map(
        (model) => routerWithModel(settings, model).price?.input,
      ),
      [1, 5, undefined],
    );
  });

  it("may be another provider's, at that one's own address or through the same key", () => {
    for (const agent of [both, `model: a/b, env: PROXY_API_KEY, ${proxy}`])
      assert.equal(routerWithModel(settingsOf(agent), 'openai/gpt-5').model, 'openai/gpt-5');
  });

  it('takes no key to an address or an agent that does not get it now', () => {
    for (const [agent, router, model, fault] of [
      [`${both}, ${proxy}`, '', 'openai/gpt-5', /router.baseUrl would be sent OPENAI_API_KEY/],
      [deepseek, 'use: opencode', 'openai/gpt-5', /no key that the gateway can call it with/],
      [deepseek, 'use: opencode', 'deepseek-flash', /Give PROVIDER\/MODEL/],
      [deepseek, '', 'openai/gpt-5', /List OPENAI_API_KEY/],
      [custom, '', 'a/b', /custom router chooses its own/],
    ])
      assert.match(routerWithModel(settingsOf(agent, router), model).fault, fault);
  });
});
