import type { Git } from './git.ts';

export const DIFF = ['diff-tree', '-r', '-z', '--ignore-submodules=none'];
export const GITLINK = '160000';
export const DELETED = '000000';

const RAW_ENTRY = /:\d+ (\d+) (\w+) (\w+) \w+\0([^\0]+)\0/g;

/** A path as it is after a change. */
export interface FileEdit {
  readonly mode: string;
  readonly blob: string;
  readonly path: string;
  /** The blob that it replaces. Absent for a new file. */
  readonly before: string | undefined;
}

export async function editsBetween(git: Git, from: string, to: string): Promise<FileEdit[]> {
  const raw = await git.run([...DIFF, '--raw', '--no-renames', from, to]);
  return [...raw.matchAll(RAW_ENTRY)].map(([, mode = '', before = '', blob = '', path = '']) => ({
    mode,
    blob,
    path,
    before: /^0+$/.test(before) ? undefined : before,
  }));
}
