import { createHash } from 'node:crypto';
import { existsSync, readlinkSync, realpathSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isWithin } from './file-system.ts';
import { killTrees, parseStat, readProc } from './process-tree.ts';

/**
 * Kills what release 0.1.0 left running, which it marked with a variable. The variable is looked for only at the
 * first start after it, and only in processes that work in Steward's own directories and have no terminal.
 */
export async function killOldRelease(dir: string, workplaces: readonly string[]): Promise<void> {
  const done = join(dir, 'marked-by-limit');
  if (existsSync(done)) return;
  const variable = `\0STEWARD_TREE=${createHash('sha256').update(dir).digest('hex')}/`;
  const places = workplaces.filter((place) => existsSync(place)).map((place) => realpathSync(place));
  await killTrees(
    (pid) =>
      places.some((place) => isWithin(workingDirectory(pid), place)) &&
      parseStat(readProc(pid, 'stat'))?.terminal === 0 &&
      `\0${readProc(pid, 'environ')}`.includes(variable),
  );
  await writeFile(done, '');
}

function workingDirectory(pid: number): string {
  try {
    return readlinkSync(`/proc/${pid}/cwd`);
  } catch {
    return '/';
  }
}
