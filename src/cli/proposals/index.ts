import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import type { ProposedCommands } from '../../config/starter.ts';
import { filesOn } from '../../git/shallow-files.ts';
import type { Forge } from '../../platforms/forge.ts';
import { inScratch } from '../doctor/finding.ts';
import { proposeCommands } from './recipes.ts';

// A proposal is only a help, so a repository that is empty or out of reach gets none. `doctor` names such faults.

export function proposeFromForge(forge: Pick<Forge, 'remote'>): Promise<ProposedCommands | undefined> {
  return inScratch(async (dir) => proposeCommands(await filesOn(await forge.remote('fetch'), dir))).catch(
    () => undefined,
  );
}

/** From what is committed in the checkout that holds this directory. */
export async function proposeFromCheckout(directory: string): Promise<ProposedCommands | undefined> {
  const git = (...args: string[]): Promise<string> =>
    promisify(execFile)('git', ['-C', directory, ...args], { maxBuffer: 2 ** 28 }).then(
      ({ stdout }) => stdout,
      () => '',
    );
  const paths = (await git('ls-tree', '--full-tree', '-r', '-z', '--name-only', 'HEAD')).split('\0');
  return proposeCommands({ paths, read: (path) => git('cat-file', 'blob', `HEAD:${path}`) });
}
