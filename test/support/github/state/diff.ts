import type { Git } from './git.ts';
import type { Place } from './records.ts';

export interface ChangedFile {
  path: string;
  previousPath?: string;
  blob: string;
  status: string;
  additions: number;
  deletions: number;
  /** Empty for a binary file or a pure rename. */
  patch: string;
}

export const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

const STATUSES: Record<string, string> = { A: 'added', D: 'removed', M: 'modified', R: 'renamed' };

export function changedFiles(git: Git, from: string, to: string): ChangedFile[] {
  const fields = git.run(['diff', '--raw', '--no-abbrev', '-M', '-z', from, to]).split('\0');
  const patches = git
    .run(['diff', '-M', from, to])
    .split(/^diff --git .*\n/m)
    .slice(1);
  const files: ChangedFile[] = [];
  while (fields.length > 1) {
    const [, , oldBlob, newBlob, [letter]] = fields.splice(0, 1)[0].split(' ');
    const paths = fields.splice(0, letter === 'R' ? 2 : 1);
    // Git prints a change of type as a removal and an addition.
    const patch = patches
      .splice(0, letter === 'T' ? 2 : 1)
      .flatMap((text) => /^@@[^]*/m.exec(text)?.[0].replace(/\n$/, '') ?? [])
      .join('\n');
    const count = (sign: string) => patch.split('\n').filter((line) => line.startsWith(sign)).length;
    files.push({
      path: paths[paths.length - 1],
      previousPath: letter === 'R' ? paths[0] : undefined,
      blob: letter === 'D' ? oldBlob : newBlob,
      status: STATUSES[letter] ?? 'changed',
      additions: count('+'),
      deletions: count('-'),
      patch,
    });
  }
  return files;
}

/** Every line of a file's diff that can take an inline comment. */
export function* placesIn({ path, patch }: ChangedFile): Generator<Place> {
  let [left, right, hunk] = [0, 0, ''];
  for (const [position, text] of patch.split('\n').entries()) {
    const header = /^@@ -(\d+)\S* \+(\d+)/.exec(text);
    if (header) [left, right, hunk] = [Number(header[1]), Number(header[2]), text];
    else hunk += `\n${text}`;
    if (/^[ +]/.test(text)) yield { path, side: 'RIGHT', line: right++, position, hunk };
    if (/^[ -]/.test(text)) yield { path, side: 'LEFT', line: left++, position, hunk };
  }
}
