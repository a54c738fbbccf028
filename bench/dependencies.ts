import assert from 'node:assert/strict';
import { mkdtemp, realpath, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { duration, type Figure, median, type Size, timed, times } from './figure.ts';
import { startNpmRegistry } from './npm-registry.ts';
import { shell, startPreparing } from './preparing.ts';
import { commitsFor, startSlowRemote } from './slow-remote.ts';

/** Some of Steward's own, so that the benchmark downloads nothing. */
const DEPENDENCIES = [
  'mocha',
  'yaml',
  'prettier',
  'zod',
  'hono',
  'undici',
  '@octokit/rest',
  '@modelcontextprotocol/sdk',
];
const HISTORY_MB = 10;
const INSTALLED = 'find node_modules -type f | sort';

/** The remote gains a commit before each ticket. The baseline has an empty npm cache, and no sandbox. */
export async function measure({ quick }: Size): Promise<Figure> {
  const [names, pairs] = quick ? [DEPENDENCIES.slice(0, 2), 1] : [DEPENDENCIES, 3];
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'steward-bench-')));
  const remote = await startSlowRemote(join(dir, 'remote'), 2e6);
  const registry = await startNpmRegistry(join(import.meta.dirname, '..'));
  const env = {
    npm_config_registry: registry.url,
    npm_config_audit: 'false',
    npm_config_update_notifier: 'false',
  };
  const workspace = { prepare: 'npm ci', timeout: 600_000 };
  const runner = await startPreparing(dir, remote.url, workspace, { env, registries: [registry.url] });
  const inPlain = (script: string): Promise<string> =>
    shell(script, dir, { ...env, HOME: join(dir, 'plain/home') });
  try {
    await remote.grow(commitsFor(HISTORY_MB * 1e6));
    await inPlain('git clone -q remote plain/repo');
    const dependencies = Object.fromEntries(names.map((name) => [name, '*']));
    await writeFile(join(dir, 'plain/repo/package.json'), JSON.stringify({ dependencies }));
    await inPlain(`cd plain/repo; npm install; echo node_modules > .gitignore; git add .
      git -c user.name=A -c user.email=a@example.com commit -qm 'Add dependencies'; git push -q`);

    const first = await runner.prepare('T-0');
    const [ours, theirs]: number[][] = [[], []];
    let files = '';
    for (let pair = 1; pair <= pairs; pair++) {
      await Promise.all([remote.grow(1), inPlain('rm -rf plain')]);
      ours.push(await runner.prepare(`T-${pair}`));
      theirs.push(await timed(() => inPlain(`git clone -q ${remote.url} plain/repo; cd plain/repo; npm ci`)));
      files = await shell(`git diff --quiet; ${INSTALLED}`, join(runner.rootOf(`T-${pair}`), 'repo'));
      assert.equal(files, await inPlain(`cd plain/repo; ${INSTALLED}`));
    }

    const ratio = median(ours) / median(theirs);
    const count = files.trim().split('\n').length.toLocaleString('en');
    return {
      title: `a later ticket ready to work, with ${count} files of npm packages and ${HISTORY_MB} MB of history at 100 Mbit/s`,
      measured: `${duration(median(ours))} (${times(ratio)})`,
      baseline: `${duration(median(theirs))} for \`git clone\` and \`npm ci\``,
      target: 'at most 0.2×',
      met: ratio <= 0.2,
      notes: [`The first ticket, which installs and fills the cache, took ${duration(first)}.`],
    };
  } finally {
    await runner.close();
    remote.close();
    registry.close();
    await rm(dir, { recursive: true, force: true });
  }
}
