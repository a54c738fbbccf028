// Installs the package outside the checkout, and has each copy take a request to a pull request.
// It installs from a tarball and from git. With the argument `tarball`, it leaves out the second, which builds it all again.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { mkdir, mkdtemp, readFile, realpath, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { parse } from 'yaml';
import { request, scriptFor } from '../demo/script.ts';
import manifest from '../package.json' with { type: 'json' };
import { assembled, type Closers } from '../src/service/closers.ts';
import { findCli } from '../src/temporal/dev-server.ts';
import { startGitHub } from '../test/support/github/index.ts';
import { startScriptedModel } from '../test/support/model/index.ts';
import { freePort } from '../test/support/ports.ts';
import { bestSandbox } from '../test/support/sandbox.ts';
import { Steward } from '../test/support/steward.ts';

const root = path.join(import.meta.dirname, '..');
const scratch = await realpath(await mkdtemp(path.join(tmpdir(), 'steward-package-')));
const env = {
  // What `npm run` sets would point the installs back at this checkout.
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^npm_(package_|config_local_prefix)/.test(name)),
  ),
  npm_config_better_sqlite3_local_prebuilds: scratch,
};

try {
  offerCompiledSqlite();
  run(root, 'npm', 'pack', '--silent', '--pack-destination', scratch);
  const tarball = path.join(scratch, `${manifest.name}-${manifest.version}.tgz`);
  await check('tarball', (dir) => ['--global', '--prefix', dir, tarball], 'bin');
  // With --global, npm would not install the packages that the build needs.
  if (process.argv[2] !== 'tarball')
    await check('git', () => [`git+${pathToFileURL(root)}`], 'node_modules/.bin');
} finally {
  await rm(scratch, { recursive: true, force: true });
}

function run(cwd: string, program: string, ...args: string[]) {
  execFileSync(program, args, { cwd, env, stdio: ['ignore', 'ignore', 'inherit'] });
}

/** The three installs take this checkout's binary as a prebuilt one, and neither download nor compile their own. */
function offerCompiledSqlite() {
  const { platform, arch, versions } = process;
  const name = `better-sqlite3-v${manifest.dependencies['better-sqlite3']}-node-v${versions.modules}-${platform}-${arch}`;
  const installed = path.join(root, 'node_modules/better-sqlite3');
  run(installed, 'tar', '-czf', path.join(scratch, `${name}.tar.gz`), 'build/Release/better_sqlite3.node');
}

async function check(way: string, target: (dir: string) => string[], bin: string) {
  const dir = path.join(scratch, way);
  await mkdir(dir);
  await writeFile(path.join(dir, 'package.json'), '{}');
  console.log(`Installing from ${way}`);
  run(
    dir,
    'npm',
    'install',
    '--prefer-offline',
    '--no-audit',
    '--no-fund',
    '--loglevel=error',
    ...target(dir),
  );
  const program = await realpath(path.join(dir, bin, 'steward'));
  run(dir, program, '--version');
  // Temporal fails on the version 7 that the Feishu SDK brings, if npm hoists that one.
  const temporal = createRequire(createRequire(program).resolve('@temporalio/proto'));
  assert.match(temporal('protobufjs/package.json').version, /^8\./);

  const { url, stop } = await assembled(console, (closers) => takeRequest(program, closers));
  await stop();
  console.log(`  It opened ${url}`);
}

async function takeRequest(program: string, closers: Closers) {
  const github = await closers.keep(startGitHub());
  const model = await closers.keep(startScriptedModel(scriptFor({ withCi: false })));
  const variables = {
    GITHUB_TOKEN: 'token-steward-bot',
    TEMPORAL_CLI: await findCli(process.env, console.log),
  };
  const steward = await closers.keep(Steward.create({}, variables));
  steward.program = program;
  await rm(steward.file);

  await steward.run(
    ...['init', '--repository', github.repository, '--api-url', github.url, '--allow', 'owner'],
    ...['--model', model.settings.model, '--sandbox', bestSandbox],
  );
  steward.settings = parse(await readFile(steward.file, 'utf8'));
  await steward.configure({
    github: { pollInterval: '200ms', writeInterval: '0s' },
    agent: { baseUrl: model.url },
    temporal: { port: await freePort(), uiPort: await freePort() },
    panel: { port: await freePort() },
  });
  await steward.start();

  const issue = await github.as('owner').openIssue(request);
  const pull = await github.expectPullRequest({ timeout: 180_000 }).catch((error: unknown) => {
    throw new Error(`Steward printed:\n${steward.output}`, { cause: error });
  });
  await issue.expectReply(/On it/);
  await issue.expectReply(pull.url);
  assert.match(github.file(pull.head(), 'docs/install.md') ?? '', /To install the tool/);
  assert.equal(await steward.stop(), 0);
  return { url: pull.url };
}
