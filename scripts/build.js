import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { chmod, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import path from 'node:path';

const root = path.join(import.meta.dirname, '..');
const dist = path.join(root, 'dist');
const stamp = path.join(dist, '.built-from');

// `npm ci` builds, since an install from git needs that, and so does each script that runs the program.
const inputs = hashOfInputs();
if (!existsSync(stamp) || readFileSync(stamp, 'utf8') !== inputs) {
  await build();
  await writeFile(stamp, inputs);
}

function hashOfInputs() {
  const sources = readdirSync(path.join(root, 'src'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.relative(root, path.join(entry.parentPath, entry.name)));
  const hash = createHash('sha256');
  for (const file of [
    'package.json',
    'package-lock.json',
    'tsconfig.json',
    'scripts/build.js',
    ...sources.sort(),
  ])
    hash.update(`${file}\0`).update(readFileSync(path.join(root, file)));
  return hash.digest('hex');
}

async function build() {
  await rm(dist, { recursive: true, force: true });
  const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');
  // `npm run typecheck` checks the types, which takes several times as long as this.
  // The output does not depend on the libraries' types, so they are not even read.
  const flags = ['--noCheck', '--noResolve'];
  const { status } = spawnSync(process.execPath, [tsc, '--project', root, ...flags], { stdio: 'inherit' });
  if (status !== 0) process.exit(status ?? 1);
  await chmod(path.join(dist, 'cli/main.js'), 0o755);

  // Bundling here spares every start of the service seconds and 100 MB.
  const { bundleWorkflowCode, DefaultLogger } = await import('@temporalio/worker');
  const { code } = await bundleWorkflowCode({
    workflowsPath: path.join(dist, 'workflows/index.js'),
    logger: new DefaultLogger('WARN'),
  });
  await writeFile(path.join(dist, 'workflow-bundle.js'), code);
}
