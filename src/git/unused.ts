import { readdir, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';

const KEPT_MS = 14 * 24 * 3_600_000;

/** Says whether it exists. */
export function markUsed(path: string): Promise<boolean> {
  const now = new Date();
  return utimes(path, now, now).then(
    () => true,
    () => false,
  );
}

/** Removes the entries of a cache that nothing has used for two weeks. */
export async function removeUnused(dir: string): Promise<void> {
  for (const name of await readdir(dir).catch(() => [])) {
    const found = await stat(join(dir, name)).catch(() => undefined);
    if (found && found.mtimeMs < Date.now() - KEPT_MS)
      await rm(join(dir, name), { recursive: true, force: true });
  }
}
