import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import type { ConfinedGit } from './confined-git.ts';

// What `prepare` leaves in a clone is not the worker's work.

/** Git tries every pattern on every path, so a new directory that would need more is excluded whole. */
const MOST_PATTERNS = 1000;
const MOST_NAMED = 100;

const UNTRACKED = 'git ls-files -z -o --exclude-standard';
const SUMS = '.git/info/leftovers';

/** A checksum of each untracked file that the repository itself does not ignore. */
const LIST_SUMS = `
  git ls-files -z -o --exclude-per-directory=.gitignore |
    xargs -0 sh -c 'for f; do [ -L "$f" ] || [ ! -f "$f" ] || printf "./%s\\000" "$f"; done' sh |
    xargs -0 cksum /dev/null | LC_ALL=C sort > ${SUMS}.new`;

/** Puts tracked files back, and has git overlook the new ones. */
export async function setAsideLeftovers(git: ConfinedGit): Promise<void> {
  const purpose = 'set aside what `prepare` left';
  const steps = ['git reset --quiet --hard', `${UNTRACKED} --directory --no-empty-directory`];
  const roots = (await git.run({ purpose, steps })).split('\0').filter(Boolean);
  if (roots.length === 0) return;
  const files = (await git.stream({ purpose, steps: [UNTRACKED] }, text)).split('\0').filter(Boolean);
  await git.run({
    purpose,
    steps: ['mkdir -p .git/info', 'cat >> .git/info/exclude', LIST_SUMS, `mv ${SUMS}.new ${SUMS}`],
    input: Readable.from(collapseDirectories(files, new Set(roots)).map((path) => `\n${toGitPattern(path)}`)),
  });
}

export const hasLeftovers = (repo: string): boolean => existsSync(join(repo, SUMS));

/** The overlooked files that were changed or added since `prepare`, or since this was last asked. */
export async function changedLeftovers(git: ConfinedGit): Promise<string[]> {
  const steps = [
    `[ -f ${SUMS} ] || exit 0`,
    LIST_SUMS,
    `LC_ALL=C comm -13 ${SUMS} ${SUMS}.new | head -n ${MOST_NAMED}`,
    `mv ${SUMS}.new ${SUMS}`,
  ];
  const changed = await git.run({ purpose: 'look at what `prepare` left', steps });
  return changed.split('\n').flatMap((entry) => /^\d+ \d+ \.\/(.+)/.exec(entry)?.[1] ?? []);
}

/** Replaces the files of each very large directory with its name, deepest first. `roots` hold no tracked file. */
function collapseDirectories(
  files: readonly string[],
  roots: ReadonlySet<string>,
  dir = '',
  isNew = false,
): string[] {
  if (files.length <= MOST_PATTERNS) return [...files];
  const byEntry = new Map<string, string[]>();
  for (const file of files) {
    const entry = file.slice(0, file.indexOf('/', dir.length) + 1) || file;
    const group = byEntry.get(entry) ?? [];
    group.push(file);
    byEntry.set(entry, group);
  }
  const paths = [...byEntry].flatMap(([entry, group]) =>
    collapseDirectories(group, roots, entry, isNew || roots.has(entry)),
  );
  return isNew && paths.length > MOST_PATTERNS ? [dir] : paths;
}

/** Names one path in git's `exclude` or `attributes` file. White space would end it, so a wildcard stands for that. */
export function toGitPattern(path: string): string {
  return `/${path.replace(/[\\*?[]/g, '\\$&').replace(/[ \t\r\n]/g, '?')}`;
}
