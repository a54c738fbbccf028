import assert from 'node:assert/strict';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { checkSetUp } from '../../../src/cli/doctor/index.ts';
import { checkLimits } from '../../../src/cli/doctor/limits.ts';
import { ripgrepWarning } from '../../../src/cli/doctor/machine.ts';
import { lockStateDir } from '../../../src/config/state-lock.ts';
import { statePaths } from '../../../src/config/state-paths.ts';
import { recordHolding } from '../../../src/runner/sandbox/limits/holding.ts';
import { startGitHub } from '../../support/github/index.ts';
import { needsSandbox } from '../../support/sandbox.ts';
import { makeOperator } from '../runner/sandbox/machine.ts';

describe("the doctor's look at GitHub", () => {
  let github, dir;
  beforeEach(async () => {
    github = await startGitHub();
    dir = mkdtempSync(path.join(tmpdir(), 'steward-doctor-test-'));
  });
  afterEach(() => {
    rmSync(dir, { recursive: true });
    return github.close();
  });

  /** What is not well, up to the agent's check. */
  async function complaints(env, more = {}) {
    const file = path.join(dir, 'steward.yaml');
    const settings = {
      github: { repository: 'acme/docs', apiUrl: github.url, writeInterval: '1ms' },
      agent: { model: 'a/b' },
      policy: { allow: ['owner'] },
      ...more,
    };
    writeFileSync(file, JSON.stringify(settings));
    const lines = [];
    for await (const { name, state, message } of checkSetUp(file, env)) {
      if (name === 'agent') break;
      if (state !== 'ok') lines.push(`${state} ${name}: ${message}`);
    }
    return lines.join('\n');
  }

  const GITHUB_TOKEN = 'token-steward-bot';

  it('proposes commands for a repository that has none', async () => {
    await github.as('owner').push('main', { 'go.mod': 'module a\n' });
    assert.match(
      await complaints({ GITHUB_TOKEN }),
      /^warning workspace: .*\n {2}prepare: go mod download\n {2}check: go test/,
    );
  });

  it('runs them in the sandbox, and names the program, the path and the host that they lack', async function () {
    needsSandbox(this);
    const { operator, home, remove } = makeOperator(
      { 'bin/own-tool': '#!/bin/sh\n', data: '' },
      { PATH: '~/bin:/usr/bin:/bin', PIP_INDEX_URL: 'https://me:mine@pip.example/simple' },
    );
    const lacking = `own-tool; no-tool; cat ${home}/data /no/file; curl -sf --noproxy '' ${github.url}`;
    const workspace = {
      prepare: 'test "$TARGET" = all && touch made',
      check: `test -e made && { ${lacking}; }`,
      env: { TARGET: 'all' },
    };
    const before = process.env;
    process.env = operator.env;
    const said = await complaints({ GITHUB_TOKEN }, { workspace }).finally(() => {
      process.env = before;
      remove();
    });

    const [warning, verdict, ...causes] = said.split('\nIts output ends:')[0].split('\n');
    assert.match(warning, /^warning registries: This repository is public.*mirrorLogins: all/);
    assert.match(verdict, /^failed check: .* failed on main/);
    assert.deepEqual(causes, [
      `The program \`own-tool\` is ${home}/bin/own-tool, which the sandbox does not show. Install it for the whole system, or copy it to a directory of its own and add that to PATH and agent.mounts.`,
      "The program `no-tool` is not on this shell's PATH. Install it, or start Steward from a shell that has it.",
      `The path ${home}/data exists, but the sandbox does not show it. If it holds no secret, add it to agent.mounts.`,
      `The host ${new URL(github.url).host} is out of the sandbox's reach. If the build needs it, add it to agent.hosts.`,
    ]);
  });

  it('fails either token if it cannot write', async () => {
    const env = { GITHUB_TOKEN, GITHUB_MERGE_TOKEN: 'token-writer' };
    assert.equal(await complaints(env), '');
    github.faults.readOnlyToken({ login: 'writer' });
    assert.match(await complaints(env), /^failed permissions: Give GITHUB_MERGE_TOKEN/);
    github.faults.readOnlyToken();
    assert.match(
      await complaints({ GITHUB_TOKEN }),
      /^failed permissions: Give GITHUB_TOKEN[^]*classic token/m,
    );
  });

  it('fails a written cost cap, but not a default one, for a model with no price', async () => {
    const agent = { model: 'local/any', baseUrl: 'http://127.0.0.1:1/v1' };
    assert.equal(await complaints({ GITHUB_TOKEN }, { agent }), '');
    assert.match(
      await complaints({ GITHUB_TOKEN }, { agent, budgets: { dailyCost: 5 } }),
      /^failed cost: .*agent\.price/,
    );
  });

  it('warns of absent issues, and of a protected pattern that matches no file', async () => {
    await github.as('owner').changeSettings({ has_issues: false });
    const policy = { allow: ['owner'], limits: { protectedPaths: ['docs/', 'delpoy/'] } };
    assert.match(
      await complaints({ GITHUB_TOKEN }, { policy }),
      /^warning repository: Issues.*\nwarning .*delpoy/,
    );
  });

  it('names each name, pattern and override that gives nothing, and each repository that is left out', async () => {
    github.addRepository('acme/lib').setPermission('steward-bot', 'read');
    const section = {
      repository: ['acme/*', 'acme/dosc', 'acme/app-*'],
      apiUrl: github.url,
      writeInterval: '1ms',
    };
    const lines = await complaints({ GITHUB_TOKEN }, { github: section, repositories: { 'acme/lbi': {} } });
    const expected = [
      /^failed github: The repository acme\/dosc was not found/,
      /^failed github: acme\/app-\* matches no repository/,
      /^warning github: acme\/\* leaves repositories out.* only read acme\/lib/,
      /^failed overrides: `repositories` has settings for acme\/lbi/,
    ];
    assert.equal(lines.split('\n').length, expected.length, lines);
    lines.split('\n').forEach((line, index) => assert.match(line, expected[index]));
  });

  it('holds the way of signing to the kind of credential', async () => {
    assert.match(
      await complaints({ GITHUB_TOKEN }, { signing: { format: 'github' } }),
      /^failed github: .*only for an App/,
    );
    const { env } = github.installApp();
    assert.equal(await complaints(env, { signing: { format: 'github' } }), '');
    assert.match(await complaints(env, { signing: { format: 'openpgp', key: 'A1' } }), /^warning signing: /);
  });
});

describe("the doctor's look for ripgrep", () => {
  let PATH: string;
  beforeEach(() => (PATH = mkdtempSync(path.join(tmpdir(), 'steward-path-'))));
  afterEach(() => rmSync(PATH, { recursive: true }));

  const warning = (agent: string, router: string) =>
    ripgrepWarning({ agent: { use: agent, sandbox: 'none' }, router: { use: router } }, { PATH });

  it('warns only where a role uses OpenCode', () => {
    assert.match(warning('opencode', 'codex'), /Install ripgrep/);
    assert.match(warning('codex', 'opencode'), /Install ripgrep/);
    assert.equal(warning('codex', 'codex'), undefined);
  });

  it('is content once it is on PATH', () => {
    writeFileSync(path.join(PATH, 'rg'), '', { mode: 0o755 });
    assert.equal(warning('opencode', 'opencode'), undefined);
  });
});

describe("the doctor's look at the resource limits", () => {
  it('tells how the running service holds them, and otherwise how a start from here would', async () => {
    const stateDir = mkdtempSync(path.join(tmpdir(), 'steward-limits-'));
    const settings = { stateDir, agent: { limits: { memory: 2 ** 33, processes: 2048, disk: Infinity } } };
    const { sandbox } = statePaths(stateDir);
    mkdirSync(sandbox);
    await recordHolding(sandbox, { cgroup: '/steward.service', isConfined: true });

    const lock = lockStateDir(stateDir);
    const running = await checkLimits(settings).finally(() => lock.release());
    const stopped = await checkLimits(settings).finally(() => rmSync(stateDir, { recursive: true }));

    assert.match(running, /memory 8GB, processes 2048, disk none.\nIn the running service: Cgroups under/);
    assert.match(stopped, /If started from this shell/);
  });
});
