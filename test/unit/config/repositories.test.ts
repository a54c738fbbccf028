import assert from 'node:assert/strict';
import { policyAsSettings } from '../../../src/app/queries/policies.ts';
import { parsePolicy, parseSettings } from '../../../src/config/index.ts';
import { settingsForRepository } from '../../../src/config/overrides.ts';
import { loadSecrets } from '../../../src/config/secrets.ts';
import { policyIn } from '../../../src/policy/file-policy.ts';
import { checkCapsArePriced } from '../../../src/service/priced-caps.ts';

const usual = {
  github: 'github: { repository: [acme/docs, "acme/lib-*"] }',
  agent: 'agent: { model: deepseek/deepseek-flash, env: [DEEPSEEK_API_KEY, OPENAI_API_KEY] }',
  policy: 'policy: { allow: owner }',
};
const gitea = 'gitea: { url: "https://git.test", repository: [acme/docs, "inner/*"] }';

/** Each part takes the place of the usual section of its name. The usual ones are on the first three lines. */
function read(...parts: string[]) {
  const sections = { ...usual, ...Object.fromEntries(parts.map((part) => [part.split(':')[0], part])) };
  return parseSettings('/nowhere/steward.yaml', Object.values(sections).join('\n'));
}
const at = (name: string, forge = 'github') => ({ forge, name, formerNames: [] });

describe('the repositories of a forge', () => {
  it('are a name, a list or patterns, however each is spelt', () => {
    const list =
      '\n    - https://github.com/Acme/Docs.git\n    - ACME/Lib-*\n    - github:acme/docs\n    - my.team/x';
    assert.deepEqual(read(`github:\n  repository:${list}`).github.repositories, [
      'acme/docs',
      'acme/lib-*',
      'my.team/x',
    ]);
    assert.deepEqual(read('github:\n  repository: acme/*').github.repositories, ['acme/*']);
  });

  for (const [written, message] of [
    ['[]', /github.repository is empty/],
    ['"*"', /Name the owner, as in acme\/\*/],
    ['"*/docs"', /Name the owner/],
    ['"acme/a, acme/b"', /Write several as \[/],
    ['"acme/{a,b}"', /knows only \*/],
    ['["acme/*", "!acme/old"]', /cannot exclude/],
    ['github.com/acme', /OWNER\/NAME/],
    ['gitea:acme/docs', /Move it to gitea.repository/],
  ]) {
    it(`cannot be ${written}`, () =>
      assert.throws(() => read(`github: { repository: ${written} }`), message));
  }
});

describe('overrides', () => {
  const layered = [
    'workspace: { prepare: npm ci, check: npm test, env: { A: one, B: two } }',
    'policy: { allow: owner, limits: { maxFiles: 9 }, rules: { id: old, instruction: So., enabled: false } }',
    `repositories:
  acme/lib-core:
    policy: { limits: { maxLines: 2000 }, rules: { id: new, instruction: Thus. } }
    budgets: { ticketCost: none }
  "acme/*":
    workspace: { env: { B: three } }
  "acme/lib-*":
    policy: { allow: [writer], limits: { maxLines: 50 } }
    workspace: { check: make }`,
  ];

  it('are laid over the file setting by setting, the narrowest last, in whatever order they stand', () => {
    const settings = read(...layered);
    const shown = (name) => {
      const { workspace, budgets } = settingsForRepository(settings, at(name));
      const { allow, limits, rules } = policyIn(settings.policy, at(name));
      const rule = `${rules[0].id} ${rules[0].enabled}`;
      return [
        workspace.prepare,
        workspace.check,
        workspace.env,
        ...allow,
        limits.maxFiles,
        limits.maxLines,
        rule,
        budgets.ticketCost,
      ];
    };
    const env = { A: 'one', B: 'three' };
    assert.deepEqual(shown('acme/docs'), ['npm ci', 'npm test', env, 'owner', 9, 2000, 'old false', 20]);
    assert.deepEqual(shown('acme/lib-a'), ['npm ci', 'make', env, 'writer', 9, 50, 'old false', 20]);
    assert.deepEqual(shown('acme/lib-core'), [
      'npm ci',
      'make',
      env,
      'writer',
      9,
      2000,
      'new true',
      undefined,
    ]);
  });

  it('leave the stored policy as it was, unless one changes a policy', () => {
    assert.deepEqual(
      read('repositories: { acme/docs: { workspace: { check: make } }, acme/lib-a: }').policy,
      read().policy,
    );
  });

  it('are shown with the policy in a form that reads back the same', () => {
    const { policy } = read(...layered);
    const tried = parsePolicy('tried.yaml', policyAsSettings(policy));
    for (const name of ['acme/docs', 'acme/lib-a', 'acme/lib-core', 'other/x'])
      assert.deepEqual(policyIn(tried, at(name)), policyIn(policy, at(name)));
  });

  it("give the router the repository's model too, unless it has its own", () => {
    const own =
      'repositories: { acme/docs: { agent: { model: openai/other, price: { input: 1, output: 2 } } } }';
    const models = (...parts) => {
      const { agent, router } = settingsForRepository(read(own, ...parts), at('acme/docs'));
      return [agent.model, agent.price.input, router.model, router.price?.input];
    };
    assert.deepEqual(models(), ['openai/other', 1, 'openai/other', 1]);
    assert.deepEqual(models('router: { model: deepseek/small }'), [
      'openai/other',
      1,
      'deepseek/small',
      undefined,
    ]);
  });

  it('need a price for their model under a written cap', () => {
    const env = { DEEPSEEK_API_KEY: 'a', OPENAI_API_KEY: 'b' };
    const check = (...parts) => checkCapsArePriced(read(...parts), { agentEnv: env, routerEnv: env });
    const own = (more = '') =>
      `repositories: { acme/docs: { agent: { model: openai/unheard-of }, ${more} } }`;
    const fix = /no price for openai\/unheard-of.* Set repositories.acme\/docs.agent.price/;
    check(own());
    assert.throws(() => check(own('budgets: { ticketCost: 1 }')), fix);
    assert.throws(() => check(own('budgets: { dailyCost: none }'), 'budgets: { dailyCost: 5 }'), fix);
  });

  for (const [entries, message] of [
    [
      'acme/dosc: {}',
      /:5: repositories.acme\/dosc is not among the repositories in github.repository\. Correct/,
    ],
    ['gitea:acme/docs: {}', /is on gitea, and the file has no such section/],
    ['docs: {}', /:5: repositories.docs is not a repository.* OWNER\/NAME/],
    ['- acme/docs', /:4: repositories holds settings.* list them in github.repository/],
    ['acme/docs: {}\n  Acme/Docs: {}', /:6: .* means the same as "acme\/docs"/],
    ['acme/lib-*: {}\n  acme/*-js: {}', /:6: .* neither is the narrower/],
    ['acme/docs:\n    polcy: {}', /:6: repositories.acme\/docs.polcy is not a setting. Did you mean policy/],
    ['acme/docs: make', /:5: repositories.acme\/docs must hold settings/],
    ['acme/docs:\n    agent: { model: flash }', /:6: repositories.acme\/docs.agent.model names no provider/],
    [
      'acme/docs: {}\n  acme/*:\n    budgets: { turns: 0 }',
      /:7: repositories.acme\/\*.budgets.turns cannot be "0"/,
    ],
  ]) {
    it(`are refused as ${JSON.stringify(entries)}`, () =>
      assert.throws(() => read(`repositories:\n  ${entries}`), message));
  }
});

describe('two forges', () => {
  const allow =
    'policy: { allow: [github:Alice, gitea:a.b, "team:gitea:inner/core", permission:admin], bots: [github:dependabot] }';

  it('each read their own people and bots, and all of `permission:`', () => {
    const { policy } = read(gitea, allow, 'repositories: { inner/x: { policy: { allow: bob } } }');
    const people = (...where) => [policyIn(policy, at(...where)).allow, policyIn(policy, at(...where)).bots];
    assert.deepEqual(people('acme/docs'), [['alice', 'permission:admin'], ['dependabot']]);
    assert.deepEqual(people('acme/docs', 'gitea'), [['a.b', 'team:inner/core', 'permission:admin'], []]);
    assert.deepEqual(people('inner/x', 'gitea'), [['bob'], []]);
  });

  it('refuse a name that could mean either', () => {
    assert.throws(
      () => read(gitea),
      /:3: policy.allow holds "owner", .* Write github:owner or gitea:owner\./,
    );
    assert.throws(() => read(gitea, 'policy: { allow: acme/core }'), /github:team:acme\/core or gitea:team:/);
    assert.throws(
      () => read(gitea, 'policy: { allow: [], bots: renovate }'),
      /policy.bots .* github:renovate/,
    );
    assert.throws(
      () => read(gitea, allow, 'repositories: { acme/docs: {} }'),
      /Write github:acme\/docs or gitea:acme\/docs/,
    );
  });

  it('need no prefix where there is one, and take none of another', () => {
    assert.deepEqual(read('policy: { allow: [github:owner, owner] }').policy, read().policy);
    assert.throws(() => read('policy: { allow: gitea:owner }'), /the file has no gitea section/);
  });

  it('need the secrets of both, and hide them all', async () => {
    const settings = read(gitea, allow, 'agent: { model: a/b }');
    const env = {
      GITHUB_TOKEN: 'one-secret',
      GITEA_TOKEN: 'two-secret',
      GITEA_WEBHOOK_SECRET: 'third-secret',
    };
    const { github, gitea: second, redact } = await loadSecrets(settings, env);
    assert.deepEqual([github.credential.token, second.token], ['one-secret', 'two-secret']);
    assert.equal(redact(Object.values(env).join(' ')), '[redacted] [redacted] [redacted]');
    await assert.rejects(loadSecrets(settings, { ...env, GITEA_TOKEN: '' }), /GITEA_TOKEN is not set/);
  });
});
