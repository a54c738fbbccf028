import assert from 'node:assert/strict';
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { homedir, tmpdir } from 'node:os';
import path from 'node:path';
import { loadSettings, parsePolicy, parseSettings } from '../../../src/config/index.ts';

const least = {
  github: 'github:\n  repository: acme/docs',
  agent: 'agent:\n  model: deepseek/deepseek-flash',
  policy: 'policy:\n  allow: [owner]',
};

/** The least file with `text` at its top, in place of the section of that name. */
function file(text = '') {
  const rest = Object.entries(least).filter(([name]) => !new RegExp(`^${name}:`, 'm').test(text));
  return [text, ...rest.map(([, section]) => section), ''].join('\n');
}
const read = (text?: string) => parseSettings('/team/steward.yaml', file(text));

describe('settings', () => {
  let directory;
  before(async () => (directory = await mkdtemp(path.join(tmpdir(), 'steward-settings-'))));
  after(() => rm(directory, { recursive: true }));

  async function save(content) {
    await writeFile(path.join(directory, 'steward.yaml'), content);
    return path.join(directory, 'steward.yaml');
  }

  it('have a default for all but the repository, the model and who may ask', () => {
    const row = { allowedUnaddressed: 'inferred', othersAddressed: 'ignore', othersUnaddressed: 'ignore' };
    const router = { use: 'opencode', model: 'deepseek/deepseek-flash', env: [], hosts: [] };
    assert.deepEqual(read(), {
      file: '/team/steward.yaml',
      conventions: {},
      stateDir: '/team/.steward',
      maxWorkers: 3,
      keepDirectories: 14 * 86_400_000,
      keepRecords: 90 * 86_400_000,
      keepAudit: 1095 * 86_400_000,
      github: {
        repositories: ['acme/docs'],
        apiUrl: 'https://api.github.com',
        label: 'steward',
        pollInterval: 10_000,
        writeInterval: 1000,
        settleTime: 30_000,
        requestTimeout: 15_000,
        ciSettle: 10_000,
      },
      agent: {
        ...router,
        sandbox: 'bubblewrap',
        mounts: [],
        limits: { memory: 8 * 2 ** 30, processes: 2048, disk: 20 * 2 ** 30 },
        warm: { max: 3, keep: 30 * 60_000 },
      },
      router: { ...router, direct: false },
      schedules: [],
      repositories: [],
      workspace: { timeout: 600_000 },
      policy: {
        allow: ['owner'],
        bots: [],
        mode: 'observe',
        wake: 'allowed',
        admission: { messages: { issues: row, pullRequests: row, comments: row }, ci: 'ignore' },
        rules: [],
        limits: { protectedPaths: ['.github/workflows/**'], maxFiles: 100, maxLines: 2000 },
        merge: { auto: false, approvals: 1, maxLines: 200 },
      },
      budgets: {
        turn: 3_600_000,
        silence: 900_000,
        turns: 10,
        rounds: 3,
        reruns: 2,
        corrections: 2,
        retries: 3,
        retryDelay: 10_000,
        idle: 1_800_000,
        steering: 120_000,
        jobs: 1_800_000,
        jobAnswer: 5000,
        eval: 120_000,
        evalTries: 3,
        ticketCost: 20,
        dailyCost: 200,
        writtenCaps: [],
      },
      notifications: { to: [], delay: 30_000 },
      replies: { retryDelay: 5000, maxRetryDelay: 300_000 },
      temporal: { port: 7233, uiPort: 8233, taskQueue: 'steward', sweepInterval: 3000 },
      panel: { port: 7330, host: '127.0.0.1' },
    });
  });

  it('take paths as relative to the file, and a bare program from PATH', () => {
    const { agent, signing } = read(`
agent: { use: custom, command: [bin/agent, a/b, 1], login: ~/auth.json, mounts: ../tools }
signing: { format: ssh, key: key }`);
    assert.deepEqual(agent.command, ['/team/bin/agent', 'a/b', '1']);
    assert.deepEqual([agent.login, agent.mounts], [path.join(homedir(), 'auth.json'), ['/tools']]);
    assert.equal(signing.key, '/team/key');
    assert.equal(read('signing: { format: openpgp, key: ABCD1234 }').signing.key, 'ABCD1234');
    assert.deepEqual(read('agent: { use: custom, command: my-agent }').agent.command, ['my-agent']);
  });

  it('let CI settle no longer than a poll, unless told to', () => {
    const settle = (more) =>
      read(`github: { repository: a/b, pollInterval: 200ms, ${more} }`).github.ciSettle;
    assert.deepEqual([settle(''), settle('ciSettle: 1m')], [200, 60_000]);
  });

  it('slow the poll to a backstop under a webhook, unless its interval is written', () => {
    const hooked = (more) => read(`github: { repository: a/b, webhook: { port: 8787 }, ${more} }`).github;
    assert.deepEqual(hooked('').webhook, { host: '127.0.0.1', port: 8787 });
    assert.deepEqual([hooked('').pollInterval, hooked('pollInterval: 10s').pollInterval], [300_000, 10_000]);
  });

  it('have a feishu section only where one is written', () => {
    assert.equal(read('feishu: { appId: cli_0123456789abcdef }').feishu?.domain, 'https://open.feishu.cn');
    assert.equal(read().feishu, undefined);
  });

  it("give the router the agent's values, but not one agent's model to another", () => {
    const agent = 'agent: { model: a/b, baseUrl: "http://m.test/v1", env: KEY }\n';
    const shared = { env: ['KEY'], hosts: [] };
    assert.deepEqual(read(`${agent}router: { model: a/small, env: }`).router, {
      use: 'opencode',
      model: 'a/small',
      baseUrl: 'http://m.test/v1',
      ...shared,
      direct: true,
    });
    assert.deepEqual(read(`${agent}router: { use: claude }`).router, {
      use: 'claude',
      ...shared,
      direct: false,
    });
  });

  describe('as people write them', () => {
    for (const [written, clean] of [
      ['policy: { allow: Owner }', ''],
      ['policy: { allow: [@Owner, "@owner"], mode: Observe }', ''],
      ['policy:\n  allow:\n    - @owner\n  limits:\n  rules:\nbudgets:\nrouter:\nworkspace: {}', ''],
      ['github: { repository: "https://github.com/Acme/Docs/", apiUrl: "https://api.github.com/" }', ''],
      ['github: { repository: "git@github.com:acme/docs.git", pollInterval: 10 seconds }', ''],
      ['maxWorkers: "3"', ''],
      ['workspace: { check: npm\u00A0test }', 'workspace: { check: npm test }'],
      [
        'policy: { allow: a, rules: { id: x, instruction: cafe\u0301 } }',
        'policy: { allow: a, rules: [{ id: x, instruction: caf\u00E9 }] }',
      ],
      ['policy: { allow: [12345] }', 'policy: { allow: ["12345"] }'],
      ['policy: { allow: [team: Acme/Core, "@acme/core"] }', 'policy: { allow: ["team:acme/core"] }'],
      ['policy: { allow: a, bots: "Helper[bot]" }', 'policy: { allow: a, bots: [helper] }'],
      ['policy: { allow: a, merge: { auto: Yes } }', 'policy: { allow: a, merge: { auto: True } }'],
      ['budgets: { dailyCost: $2.50 }', 'budgets: { dailyCost: 2.5 }'],
      [
        'policy: { allow: a, limits: { protectedPaths: /deploy/ } }',
        'policy: { allow: a, limits: { protectedPaths: ["deploy/**"] } }',
      ],
    ]) {
      it(JSON.stringify(written), () => assert.deepEqual(read(written), read(clean)));
    }

    it('with CRLF and a byte-order mark', async () => {
      const text = file('workspace:\n  prepare: |\n    npm ci\n    npm run build');
      const clean = await loadSettings(await save(text));
      assert.deepEqual(await loadSettings(await save(`\uFEFF${text.replaceAll('\n', '\r\n')}`)), clean);
    });
  });

  describe('are refused with the line and the fix', () => {
    for (const [written, message] of [
      ['github:\n  repositry: a/b', /:2: github.repositry is not a setting. Did you mean repository\?$/],
      ['\npolcy:', /:2: polcy is not a setting. Did you mean policy\?/],
      ['panel:\n  colour: red', /:2: .* Use one of: port, host\./],
      ['maxWorkers: 1\nmaxWorkers: 2', /:2: This key appears twice/],
      ['maxWorkers:\u00A01', /:1: This line has a no-break space/],
      ['maxWorkers: 0', /:1: maxWorkers cannot be "0". Give a whole number, 1 or more/],
      ['budgets:\n  turn: 60', /:2: budgets.turn cannot be "60". Give a duration with one unit/],
      ['budgets:\n  turn: 1h30m', /:2: .* one unit/],
      ['budgets:\n  turn: 30d', /:2: budgets.turn must be from 1ms to 24d/],
      ['budgets: 5', /:1: budgets must hold settings/],
      ['policy:\n  allow:\n    - a\n    - 007', /:4: policy.allow .* reads as 7. Put it in quotes/],
      ['policy:\n  allow: a, b', /:2: .* several as \[one, another\]/],
      ['policy:\n  allow: "helper[bot]"', /:2: .* under policy.bots/],
      ['policy:\n  allow: permission:rite', /:2: .*write, maintain/],
      ['policy:\n  mode: auto', /:1: policy.allow is missing. List who may ask/],
      ['policy:\n  allow: a\n  mode: observ', /:3: .* Did you mean observe\?/],
      [
        'policy:\n  allow: a\n  rules:\n  - { id: x, instruction: a }\n  - { id: X, instruction: b }',
        /:5: .* two rules/,
      ],
      ['policy:\n  allow: a\n  limits:\n    protectedPaths: *.lock', /:4: .* Put quotes/],
      ['policy:\n\tallow: a', /:2: .* Indent with spaces/],
      ['github:\n  repository: https://git.acme.test/a/b', /:2: .* Set github.apiUrl/],
      ['github:\n  repository: docs', /:2: .* OWNER\/NAME/],
      ['agent:\n  use: opencode', /:1: agent.model is missing/],
      ['agent:\n  use: custom', /:1: agent.command is missing/],
      ['agent:\n  use: custom\n  command: my-agent acp', /:3: .* each argument apart/],
      ['router:\n  use: custom', /:1: router.command is missing/],
      ['router:\n  env: [A,\n    GITHUB_TOKEN]', /:3: router.env may not list GITHUB_/],
      [
        'github:\n  repository: a/b\n  webhook: { port: 7330 }',
        /:3: github.webhook.port is the same as panel/,
      ],
      ['github:\n  repository: a/b\n  webhook: { host: 0.0.0.0 }', /:3: github.webhook.port is missing/],
      ['panel:\n  port: 7233', /:2: panel.port is the same as temporal.port/],
    ] as const) {
      it(JSON.stringify(written), () => assert.throws(() => read(written), { about: 'settings', message }));
    }

    it('a secret, without repeating it', () => {
      for (const written of [
        'github:\n  token: hunter2',
        'router:\n  env: [KEY=hunter2]',
        'router:\n  env: { KEY: hunter2 }',
        'router:\n  baseUrl: https://me:hunter2@m.test',
        `workspace:\n  prepare: login ghp_${'hunter2'.repeat(5)}`,
      ]) {
        assert.throws(() => read(written), { message: /^(?!.*hunter2)\/team\/steward.yaml:2: .* \.env/ });
      }
    });

    it('a file that is missing, empty or not UTF-8', async () => {
      await assert.rejects(loadSettings(path.join(directory, 'none.yaml')), /steward init/);
      await assert.rejects(loadSettings(await save('')), /:1: github.repository is missing/);
      await assert.rejects(loadSettings(await save(Buffer.from(`\uFEFF${file()}`, 'utf16le'))), /as UTF-8/);
    });
  });

  it('give a policy from a whole file, or from one with only that', () => {
    assert.deepEqual(parsePolicy('tried.yaml', file()), read().policy);
    assert.deepEqual(parsePolicy('tried.yaml', least.policy), read().policy);
    assert.throws(() => parsePolicy('tried.yaml', `${least.policy}\n  mod: auto`), /:3: .* mean mode/);
  });

  it('are all in the reference, whose example loads', async () => {
    const page = await readFile(new URL('../../../docs/settings.md', import.meta.url), 'utf8');
    const { policy, ...rest } = parseSettings('steward.yaml', /```yaml\n(.*?)```/s.exec(page)[1]);
    const names = (value) =>
      value.constructor === Object
        ? Object.entries(value).flatMap(([key, inner]) => [key, ...names(inner)])
        : [];
    delete rest.file;
    delete rest.budgets.writtenCaps;
    const missing = names({ ...rest, policy: { ...policy, admission: policy.admission.messages } }).filter(
      (name) => !new RegExp(`[\`.]${name}[\`.]`).test(page),
    );
    assert.deepEqual(missing, []);
  });
});
