// The files that differ between two commits, and their patches, for people to read.
import { DELETED, DIFF } from './edits.ts';
import type { Git } from './git.ts';

/** Git compares no larger file, and so reads none. */
export const largestCompared = 1024 * 1024;

export interface ChangedFile {
  readonly path: string;
  /** Only of a file that was renamed. */
  readonly oldPath: string | null;
  readonly oldMode: string;
  readonly mode: string;
  readonly oldBlob: string;
  readonly blob: string;
  /** Null for a file that is binary, or too large to compare. */
  readonly lines: { readonly added: number; readonly removed: number } | null;
}

const call = {
  settings: { 'core.bigFileThreshold': String(largestCompared) },
  env: { GIT_LITERAL_PATHSPECS: '1' },
};
const COMPARE = [...DIFF, '--find-renames', '-l200'];
const RAW = /:(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]+)|\w)\0([^\0]+)\0/gy;
const COUNTS = /([\d-]+)\t([\d-]+)\t(?:\0[^\0]+\0)?[^\0]+\0/gy;

export async function changedFiles(git: Git, from: string, to: string): Promise<ChangedFile[]> {
  const listed = await git.run([...COMPARE, '--raw', '--numstat', from, to], call);
  const entries = [...listed.matchAll(RAW)];
  const counts = [...listed.slice(entries.reduce((end, [entry]) => end + entry.length, 0)).matchAll(COUNTS)];
  return entries.map(([, oldMode = '', mode = '', oldBlob = '', blob = '', oldPath, path = ''], index) => {
    const [, added = '-', removed] = counts[index] ?? [];
    const lines = added === '-' ? null : { added: Number(added), removed: Number(removed) };
    return { path, oldPath: oldPath ?? null, oldMode, mode, oldBlob, blob, lines };
  });
}

export function kindOfChange({
  oldMode,
  mode,
  oldPath,
}: ChangedFile): 'added' | 'deleted' | 'renamed' | 'modified' {
  if (oldMode === DELETED) return 'added';
  if (mode === DELETED) return 'deleted';
  return oldPath === null ? 'modified' : 'renamed';
}

/** In bytes, of the larger of each file's two versions. */
export async function readFileSizes(git: Git, files: readonly ChangedFile[]): Promise<number[]> {
  if (files.length === 0) return [];
  const input = files.map(({ oldBlob, blob }) => `${oldBlob}\n${blob}\n`).join('');
  const answers = await git.lines(['cat-file', '--batch-check=%(objectsize)'], { input });
  // An absent version, or a submodule's commit, is answered in words.
  const size = (index: number): number => Number(answers[index]) || 0;
  return files.map((_, index) => Math.max(size(2 * index), size(2 * index + 1)));
}

/** Each file's hunks. They are told apart by their blobs, since git quotes some names and not others. */
export async function readPatches(
  git: Git,
  from: string,
  to: string,
  files: readonly ChangedFile[],
): Promise<(file: ChangedFile) => string | undefined> {
  const paths = files.flatMap(({ oldPath, path }) => (oldPath === null ? [path] : [oldPath, path]));
  const args = [...COMPARE, '--patch', '--full-index', from, to, '--', ...paths];
  const printed = paths.length === 0 ? '' : await git.run(args, call);
  const hunks = new Map<string, string>();
  for (const section of printed.split('\ndiff --git ')) {
    const start = section.indexOf('\n@@ ');
    const blobs = /\nindex (\w+\.\.\w+)/.exec(section.slice(0, start))?.[1];
    if (start >= 0 && blobs) hunks.set(blobs, `${section.slice(start + 1)}\n`);
  }
  return ({ oldBlob, blob }) => {
    const none = '0'.repeat(blob.length);
    // A file that becomes a link, or the other way round, is printed as removed and then added.
    const [removed = '', added = ''] = [hunks.get(`${oldBlob}..${none}`), hunks.get(`${none}..${blob}`)];
    return hunks.get(`${oldBlob}..${blob}`) ?? (removed + added || undefined);
  };
}
