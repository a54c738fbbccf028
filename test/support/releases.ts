import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, readFile, rename, rm, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { promisify } from 'node:util';

const run = promisify(execFile);
const root = path.join(import.meta.dirname, '../..');

/** Each release, and its commit. */
export const releases = { '0.1.0': 'cd6a6d5' };

/** Builds a release from git's history, once, with today's libraries. Gives its program. */
export async function programOf(commit: string) {
  // Not below node_modules, where the workflow bundler would treat it as a library.
  const cache = path.join(root, '.releases');
  const folder = path.join(cache, commit);
  if (!existsSync(folder)) {
    await mkdir(cache, { recursive: true });
    const scratch = await mkdtemp(path.join(cache, 'building-'));
    try {
      const archive = path.join(scratch, 'source.tar');
      await run('git', ['archive', '--output', archive, commit], { cwd: root }).catch((cause) => {
        throw new Error(`This clone lacks the commit ${commit}. Run: git fetch --unshallow`, { cause });
      });
      await run('tar', ['-xf', archive, '--exclude', 'test'], { cwd: scratch });
      await symlink(path.join(root, 'node_modules'), path.join(scratch, 'node_modules'));
      await useNativeCompiler(path.join(scratch, 'scripts/build.js'));
      await run(process.execPath, ['scripts/build.js'], { cwd: scratch });
      await rename(scratch, folder);
    } finally {
      await rm(scratch, { recursive: true, force: true });
    }
  }
  return path.join(folder, 'dist/cli/main.js');
}

/** It takes a tenth of the time of the one that the release names. */
async function useNativeCompiler(buildScript: string) {
  const native = JSON.stringify(path.join(root, 'node_modules/@typescript/native/bin/tsc'));
  await writeFile(buildScript, (await readFile(buildScript, 'utf8')).replace("'typescript/bin/tsc'", native));
}
