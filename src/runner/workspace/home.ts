import { mkdir, readdir, rename, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { ConfinedGit } from './confined-git.ts';
import { isEmpty } from './directories.ts';

/** Where package managers keep what they have fetched, within a home. Nothing there counts as installed. */
export const DOWNLOADS = [
  ...['.cache', '.npm/_cacache', '.local/share/pnpm/store', '.yarn/berry', '.bun/install/cache'],
  ...['.cargo/registry', '.cargo/git', 'go/pkg/mod', 'go/pkg/sumdb'],
  ...['.m2/repository', '.m2/wrapper', '.gradle/caches', '.gradle/wrapper'],
].join(' ');

/** For a home in which nothing has run yet. */
export async function furnishHome(home: string, files: Readonly<Record<string, string>> = {}): Promise<void> {
  for (const [path, content] of Object.entries(files)) {
    await mkdir(dirname(join(home, path)), { recursive: true });
    await writeFile(join(home, path), content);
  }
}

/** `to` stays the directory that it is, since a warm agent may have it mounted. */
export async function moveHome(git: ConfinedGit, from: string, to: string): Promise<void> {
  if ((await isEmpty(to)) && (await moveEntries(from, to))) return;
  // A ticket whose clone is made anew has a home already, which may hold its session.
  await git.run({
    purpose: 'fill the home',
    // Whatever the worker has put in the way stays.
    steps: ['chmod -R u+rwX "$to" || true', 'cp -pRf "$from/." "$to" || true'],
    values: { from, to },
    mounts: { readable: [from], writable: [to] },
  });
}

/** Says whether all were moved. A directory that is read-only cannot be. */
async function moveEntries(from: string, to: string): Promise<boolean> {
  try {
    for (const name of await readdir(from)) await rename(join(from, name), join(to, name));
    return true;
  } catch {
    return false;
  }
}

export async function removeDownloads(git: ConfinedGit, home: string): Promise<void> {
  await git.run({
    purpose: 'remove the downloads',
    steps: ['cd "$home"', `chmod -R u+rwX ${DOWNLOADS} || true`, `rm -rf ${DOWNLOADS} || true`],
    values: { home },
    mounts: { readable: [], writable: [home] },
  });
}
