import { baselineOf } from './baseline.ts';
import { DIFF } from './edits.ts';
import type { Git } from './git.ts';
import type { BranchCommit } from './own-change.ts';

const MARKER = /^(?:[<>]{7,}(?: |$)|={7}$)/;

/** A larger file counts as binary, and git merges no binary file by lines. */
const TEXT_ONLY = { 'core.bigFileThreshold': '16m' };

/**
 * The files in which `tip` still has markers that git left in one of these commits. Markers that someone typed as an
 * example are told apart by their history: git's come with a conflict, or enclose text that the file already had.
 */
export async function filesWithMarkers(
  git: Git,
  commits: readonly BranchCommit[],
  { from, tip }: { from: string; tip: string },
): Promise<string[]> {
  const suspects = new Set(await changingMarkers(git, from, tip));
  if (suspects.size === 0) return [];
  const found = new Set<string>();
  for (const { id, parents } of commits) {
    const [first] = parents;
    if (first === undefined) continue;
    const conflicts = new Set((await baselineOf(git, parents)).conflicts);
    for (const path of (await changingMarkers(git, first, id)).filter((each) => suspects.has(each))) {
      const before = await Promise.all(parents.map((parent) => linesOf(git, parent, path)));
      const after = await linesOf(git, id, path);
      const left = [
        ...(conflicts.has(path) ? addedMarkers(before.flat(), after) : []),
        ...enclosingMarkers(before, after),
      ];
      const atTip = new Set(await linesOf(git, tip, path));
      if (left.some((marker) => atTip.has(marker))) found.add(path);
    }
  }
  return [...found];
}

async function changingMarkers(git: Git, from: string, to: string): Promise<string[]> {
  const args = [...DIFF, '--name-only', '--no-renames', '--diff-filter=AM', '-G^(<{7}|>{7}|={7})', from, to];
  return (await git.run(args, { settings: TEXT_ONLY })).split('\0').filter(Boolean);
}

async function linesOf(git: Git, commit: string, path: string): Promise<string[]> {
  const { code, stdout } = await git.attempt(['cat-file', 'blob', `${commit}:${path}`]);
  return code === 0 ? stdout.split(/\r?\n/) : [];
}

function addedMarkers(before: readonly string[], after: readonly string[]): string[] {
  const unmatched = new Map<string, number>();
  for (const line of before) if (MARKER.test(line)) unmatched.set(line, (unmatched.get(line) ?? 0) + 1);
  return after.filter((line) => {
    if (!MARKER.test(line)) return false;
    const count = unmatched.get(line) ?? 0;
    unmatched.set(line, count - 1);
    return count <= 0;
  });
}

/** A rebase, a cherry-pick, a squash or a stash leaves no merge commit to ask. Its first side is the file's own text. */
function enclosingMarkers(before: readonly string[][], after: readonly string[]): string[] {
  const parts = before.map(conflictsIn);
  const own = new Set(parts.flatMap(({ outside }) => outside));
  const earlier = new Set(parts.flatMap(({ blocks }) => blocks.map((block) => JSON.stringify(block))));
  return conflictsIn(after)
    .blocks.filter((block) => !earlier.has(JSON.stringify(block)))
    .filter(({ ours }) => ours.some((line) => line.trim() !== '') && ours.every((line) => own.has(line)))
    .flatMap(({ markers }) => markers);
}

interface Block {
  readonly markers: string[];
  readonly ours: string[];
}

function conflictsIn(lines: readonly string[]): { blocks: Block[]; outside: string[] } {
  const blocks: Block[] = [];
  const outside: string[] = [];
  let open: Block | undefined;
  let isOurs = false;
  for (const line of lines) {
    if (/^<{7,} /.test(line)) {
      open = { markers: [line], ours: [] };
      isOurs = true;
    } else if (!open) {
      outside.push(line);
    } else if (/^>{7,} /.test(line)) {
      if (!isOurs) blocks.push({ ...open, markers: [...open.markers, line] });
      open = undefined;
    } else if (/^(?:={7,}$|\|{7,} )/.test(line)) {
      isOurs = false;
    } else if (isOurs) {
      open.ours.push(line);
    }
  }
  return { blocks, outside };
}
