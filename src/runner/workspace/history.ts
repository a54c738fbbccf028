// A clone's history lies beside it, where no sandbox can write. So clones can share its files, as hard links.
import { copyFile, link, mkdir, readdir, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';

/** Git reads it as an alternate directory of objects. Clones that 0.1.0 made have none. */
export function historyDir(repo: string): string {
  return join(dirname(repo), 'history');
}

const ALTERNATES = '.git/objects/info/alternates';

/** Has a directory in which nothing has run yet find objects in its history. */
export async function attachHistory(repo: string): Promise<void> {
  await mkdir(dirname(join(repo, ALTERNATES)), { recursive: true });
  await mkdir(join(historyDir(repo), 'pack'), { recursive: true, mode: 0o700 });
  await writeFile(join(repo, ALTERNATES), `${historyDir(repo)}\n`);
}

/** A step of a script in a clone, which names the history anew, since the state directory may have moved. */
export const REATTACH_HISTORY = `[ ! -d ../history ] || echo "\${GIT_WORK_TREE%/*}/history" > ${ALTERNATES}`;

/** Takes the packs out of a clone in which nothing has run yet. `tips` are the commits that it then has whole. */
export async function moveToHistory(repo: string, tips: readonly string[]): Promise<void> {
  const [own, history] = [join(repo, '.git/objects/pack'), historyDir(repo)];
  for (const file of await readdir(own)) await rename(join(own, file), join(history, 'pack', file));
  await writeFile(join(history, 'tips'), tips.join('\n'));
}

export async function tipsInHistory(repo: string): Promise<string[]> {
  return (await readFile(join(historyDir(repo), 'tips'), 'utf8').catch(() => '')).split('\n').filter(Boolean);
}

/** The tips go first, since they vouch for the packs. */
export async function removeHistory(repo: string): Promise<void> {
  await rm(join(historyDir(repo), 'tips'), { force: true });
  await rm(historyDir(repo), { recursive: true, force: true });
}

/** Each file lasts until the last directory that has it is removed. */
export async function shareHistory(from: string, to: string): Promise<void> {
  const files = await readdir(join(from, 'pack'));
  await mkdir(join(to, 'pack'), { recursive: true, mode: 0o700 });
  const had = await readdir(join(to, 'pack'));
  for (const file of files.filter((name) => !had.includes(name))) {
    const [source, target] = [join(from, 'pack', file), join(to, 'pack', file)];
    await link(source, target).catch(() => copyFile(source, target));
  }
}
