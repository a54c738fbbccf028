import { chmodSync, statSync } from 'node:fs';

const others = 0o007;
const group = 0o070;

/**
 * Takes away what other accounts may do with a file or a directory, and says whether they are shut out.
 * One that belongs to another account, or to a group that was chosen for it, is shared on purpose with that group.
 */
export function makePrivate(file: string): boolean {
  const found = statSync(file, { throwIfNoEntry: false });
  // A pipe or a device, such as /dev/null, is not Steward's to change.
  if (!found || !(found.isFile() || found.isDirectory())) return true;
  const unwanted = found.gid === process.getegid?.() ? group | others : others;
  if ((found.mode & unwanted) === 0) return true;
  try {
    chmodSync(file, found.mode & ~unwanted & 0o7777);
    return true;
  } catch {
    return (found.mode & others) === 0;
  }
}
