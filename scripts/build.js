import { spawnSync } from 'node:child_process';
import { chmod, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import path from 'node:path';
import { bundleWorkflowCode, DefaultLogger } from '@temporalio/worker';

const root = path.join(import.meta.dirname, '..');
const dist = path.join(root, 'dist');
const tsc = createRequire(import.meta.url).resolve('typescript/bin/tsc');

await rm(dist, { recursive: true, force: true });
// `npm run typecheck` checks the types, which takes several times as long as this.
const { status } = spawnSync(process.execPath, [tsc, '--project', root, '--noCheck'], { stdio: 'inherit' });
if (status !== 0) process.exit(status ?? 1);
await chmod(path.join(dist, 'cli/main.js'), 0o755);

// Bundling here spares every start of the service seconds and 100 MB.
const { code } = await bundleWorkflowCode({
  workflowsPath: path.join(dist, 'workflows/index.js'),
  logger: new DefaultLogger('WARN'),
});
await writeFile(path.join(dist, 'workflow-bundle.js'), code);
