// Reads conflict markers in a file's lines. `=======` counts only inside a block, since it also underlines headings.

const OUTER_MARKER = /^(?:<{7,}|>{7,})(?: |$)/;
const FENCE = /^\s*(`{3,}|~{3,})(.*)/;

export interface ConflictBlock {
  readonly opening: string;
  readonly ours: readonly string[];
  readonly closing: string;
  /** The line numbers of the code fence that it stands in, if any. */
  readonly fence: readonly number[];
}

export function addedMarkers(before: readonly string[], after: readonly string[]): string[] {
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
export function conflictsIn(lines: readonly string[]): { blocks: ConflictBlock[]; outside: string[] } {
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
