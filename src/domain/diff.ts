// What a ticket's commits change, as people read it.

export interface FileDiff {
  readonly path: string;
  /** Only of a file that was renamed. */
  readonly oldPath: string | null;
  readonly change: 'added' | 'deleted' | 'renamed' | 'modified';
  /** Such as `100644 → 100755`, where that has changed. */
  readonly modeChange: string | null;
  /** Lines. Both are null for a file that is binary, or too large to compare. */
  readonly added: number | null;
  readonly removed: number | null;
  /** Its hunks, as in a unified diff. Empty if its content is as it was, and null if it is left out. */
  readonly patch: string | null;
  /** Why it is left out. A `generated` or `long` one is given when it is asked for by its path. */
  readonly omitted: 'binary' | 'huge' | 'generated' | 'long' | null;
}

export interface TicketDiff {
  readonly ticket: string;
  /** The newest that has passed inspection. */
  readonly commit: string | null;
  /** Why there is nothing to show. */
  readonly unavailable: string | null;
  /** People have committed between Steward's commits, and their changes are in it too. */
  readonly includesOthers: boolean;
  readonly total: { readonly files: number; readonly added: number; readonly removed: number };
  readonly files: FileDiff[];
  /** The `from` of the next page. */
  readonly next: number | null;
}

export const omissions = {
  binary: 'A binary file.',
  huge: 'Too large to compare.',
  generated: 'A generated file.',
  long: 'A long change.',
} as const;

export const hasOthersCommits = "It includes commits that people made on top of Steward's.";

/** Control characters and the marks that reorder a line would hide what a change does, so they are spelt out. */
function withVisibleControls(line: string): string {
  return line.replace(
    /[^\P{Cc}\t]|[\u202A-\u202E\u2066-\u2069]/gu,
    (character) => `<U+${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`,
  );
}

export function patchLines(patch: string): string[] {
  return patch.split(/\r?\n/).slice(0, -1).map(withVisibleControls);
}

export function fileLabel({ oldPath, path }: FileDiff): string {
  return withVisibleControls(oldPath === null ? path : `${oldPath} → ${path}`);
}
