import type { BranchSpec } from '../domain/change.ts';
import { DELETED, DIFF, editsBetween, mergeBaseline } from './edits.ts';
import type { Git } from './git.ts';
import type { BranchCommit } from './own-change.ts';

/** A larger file counts as binary, and git merges no binary file by lines. */
const TEXT_ONLY = { 'core.bigFileThreshold': '16m' };

/** How git closes a conflict of a rebase, a cherry-pick, a revert or a stash. */
const REPLAYED = /^>+ (?:(?:parent of )?[0-9a-f]{7,40} \(|Stashed changes)/;
/** And that of a merge. A path follows the name if the file was renamed. */
const MERGED = /^>+ (?:(?:refs\/)?remotes\/)?origin\/([^:]+)/;

/**
 * The files in which `tip` still has markers that git left in one of these commits. Markers that someone typed as an
 * example are told apart by their history: git's come with a conflict, enclose text that the file already had, or
 * bear one of git's own labels.
 */
export async function filesWithMarkers(
  git: Git,
  commits: readonly BranchCommit[],
  { from, tip, line }: { from: string; tip: string; line: BranchSpec },
): Promise<string[]> {
  const suspects = await changingMarkers(git, from, tip);
  if (suspects.length === 0) return [];
  const left = new Map<string, Set<string>>();
  for (const commit of commits) {
    for (const [path, markers] of await markersLeftBy(git, commit, line))
      left.set(path, new Set([...(left.get(path) ?? []), ...markers]));
  }
  // Those of a file that is gone may have moved with it.
  const moved = new Set<string>();
  for (const [path, markers] of left)
    if ((await readFileLines(git, tip, path)).length === 0) for (const marker of markers) moved.add(marker);

  const found: string[] = [];
  for (const path of suspects) {
    const added = addedMarkers(await readFileLines(git, from, path), await readFileLines(git, tip, path));
    if (added.some((marker) => moved.has(marker) || left.get(path)?.has(marker))) found.push(path);
  }
  return found;
}

async function markersLeftBy(
  git: Git,
  { id, parents }: BranchCommit,
  line: BranchSpec,
): Promise<Map<string, string[]>> {
  const left = new Map<string, string[]>();
  const [first] = parents;
  const paths = first === undefined ? [] : await changingMarkers(git, first, id);
  if (first === undefined || paths.length === 0) return left;
  const conflicts = new Set((await mergeBaseline(git, parents)).conflicts);
  const mayRename = (await editsBetween(git, first, id)).some(({ mode }) => mode === DELETED);
  const inDeleted = new Set<string>();
  for (const path of await changingMarkers(git, first, id, 'D'))
    for (const block of conflictsIn(await readFileLines(git, first, path)).blocks)
      inDeleted.add(blockKey(block));

  for (const path of paths) {
    const before = await Promise.all(parents.map((parent) => readFileLines(git, parent, path)));
    const after = await readFileLines(git, id, path);
    const parts = before.map(conflictsIn);
    const own = new Set(parts.flatMap(({ outside }) => outside));
    const earlier = new Set(parts.flatMap(({ blocks }) => blocks.map(blockKey)));
    const addedLines = await addedLineNumbers(git, first, id, path);
    // A merge conflicts only in a file that was there, under some name.
    const merged = mayRename || own.size > 0 ? [line.base, line.branch] : [];
    const blocks = conflictsIn(after)
      .blocks.filter((block) => !earlier.has(blockKey(block)) && !inDeleted.has(blockKey(block)))
      .filter(({ fence }) => !fence.some((number) => addedLines.has(number)))
      .filter((block) => enclosesOwnText(block, own) || hasGitsLabel(block, merged));
    left.set(path, [
      ...(conflicts.has(path) ? addedMarkers(before.flat(), after) : []),
      ...blocks.flatMap(({ opening, closing }) => [opening, closing]),
    ]);
  }
  return left;
}

/** A rebase, a cherry-pick, a squash or a stash leaves no merge commit to ask. Its first side is the file's own text. */
function enclosesOwnText({ ours }: ConflictBlock, own: ReadonlySet<string>): boolean {
  return ours.some((line) => line.trim() !== '') && ours.every((line) => own.has(line));
}

function hasGitsLabel({ closing }: ConflictBlock, branches: readonly string[]): boolean {
  return REPLAYED.test(closing) || branches.includes(MERGED.exec(closing)?.[1] ?? '');
}

function blockKey({ opening, ours, closing }: ConflictBlock): string {
  return [opening, ...ours, closing].join('\n');
}

async function changingMarkers(git: Git, from: string, to: string, kinds = 'AM'): Promise<string[]> {
  const args = [...DIFF, '--name-only', '--no-renames', `--diff-filter=${kinds}`, '-G^(<{7}|>{7})', from, to];
  return (await git.run(args, { settings: TEXT_ONLY })).split('\0').filter(Boolean);
}

async function addedLineNumbers(git: Git, from: string, to: string, path: string): Promise<Set<number>> {
  const patch = await git.run([...DIFF, '--unified=0', from, to, '--', `:(literal)${path}`]);
  return new Set(
    [...patch.matchAll(/\n@@ -[\d,]+ \+(\d+)(?:,(\d+))? @@/g)].flatMap(([, start, count = '1']) =>
      Array.from({ length: Number(count) }, (_, offset) => Number(start) + offset),
    ),
  );
}

async function readFileLines(git: Git, commit: string, path: string): Promise<string[]> {
  const { code, stdout } = await git.attempt(['cat-file', 'blob', `${commit}:${path}`]);
  return code === 0 ? stdout.split(/\r?\n/) : [];
}

// Reads conflict markers in a file's lines. `=======` counts only inside a block, since it also underlines headings.

const OUTER_MARKER = /^(?:<{7,}|>{7,})(?: |$)/;
const FENCE = /^\s*(`{3,}|~{3,})(.*)/;

interface ConflictBlock {
  readonly opening: string;
  readonly ours: readonly string[];
  readonly closing: string;
  /** The line numbers of the code fence that it stands in, if any. */
  readonly fence: readonly number[];
}

function addedMarkers(before: readonly string[], after: readonly string[]): string[] {
  const unmatched = new Map<string, number>();
  for (const line of before) if (OUTER_MARKER.test(line)) unmatched.set(line, (unmatched.get(line) ?? 0) + 1);
  return after.filter((line) => {
    if (!OUTER_MARKER.test(line)) return false;
    const count = unmatched.get(line) ?? 0;
    unmatched.set(line, count - 1);
    return count <= 0;
  });
}

/** The complete blocks, and the lines that are in none. */
function conflictsIn(lines: readonly string[]): { blocks: ConflictBlock[]; outside: string[] } {
  const blocks: ConflictBlock[] = [];
  const outside: string[] = [];
  let open: { opening: string; ours: string[] } | undefined;
  let fence: { mark: string; lines: number[] } | undefined;
  let isOurs = false;
  for (const [index, line] of lines.entries()) {
    if (/^<{7,} /.test(line)) {
      open = { opening: line, ours: [] };
      isOurs = true;
    } else if (!open) {
      outside.push(line);
      const [, mark, rest = ''] = FENCE.exec(line) ?? [];
      if (mark && !fence) {
        fence = { mark, lines: [index + 1] };
      } else if (fence && mark?.startsWith(fence.mark) && rest.trim() === '') {
        fence.lines.push(index + 1);
        fence = undefined;
      }
    } else if (/^>{7,} /.test(line)) {
      if (!isOurs) blocks.push({ ...open, closing: line, fence: fence?.lines ?? [] });
      open = undefined;
    } else if (/^(?:={7,}$|\|{7,} )/.test(line)) {
      isOurs = false;
    } else if (isOurs) {
      open.ours.push(line);
    }
  }
  return { blocks, outside };
}
