// Which of a commit's files `prepare` depends on. No list of manifests could tell that for any command, so the files'
// access times do: they are set back before it runs, and the kernel moves them on at the first read.
import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { text } from 'node:stream/consumers';
import type { ConfinedGit } from '../confined-git.ts';

const IS_COPYABLE = 'copyable';
const TRACKED = 'git ls-tree -r -t -z --name-only HEAD';
/** A file system that notes the listing of a directory notes the reading of a file too. */
const PROBE = '.git/refs';
/** As old as the start of the watch. */
export const WATCH_MARK = '.git/prepare-began';

/** Installers of hooks write these, and they are copied. Any other write within `.git` cannot be. */
const WROTE_IN_GIT = `find .git -type f -newer ${WATCH_MARK} ! -path .git/config ! -path '.git/hooks/*' ! -path .git/index`;

export interface PrepareInputs {
  /** The files that it read, and the directories that it listed. */
  readonly used: ReadonlySet<string>;
  readonly digest: string;
}

interface InputEntry {
  readonly path: string;
  /** Its mode, kind and id. */
  readonly object: string;
}

export async function startWatchingReads(git: ConfinedGit): Promise<void> {
  const steps = [
    `${TRACKED} | xargs -0 touch -a -c -h -d @0 -- ${PROBE} || true`,
    `ls ${PROBE} > ${WATCH_MARK}`,
  ];
  await git.run({ purpose: 'reset the access times', steps });
}

/**
 * Gives nothing where a copy cannot stand for a run: `prepare` left nothing in the clone, and so is run for another
 * effect, or it changed git's own files, or it may have worked within a submodule.
 */
export async function inputsRead(git: ConfinedGit): Promise<PrepareInputs | undefined> {
  const steps = [
    `${TRACKED} | xargs -0 stat --printf '%X %n\\0' -- ${PROBE} 2>/dev/null || true`,
    `[ -z "$(${WROTE_IN_GIT})" ] && [ -n "$(git ls-files -o --directory)" ] && printf ${IS_COPYABLE}`,
    // Git would otherwise take every file for changed, and write it again.
    'git update-index -q --refresh >/dev/null || true',
  ];
  const times = (await git.stream({ purpose: 'read the access times', steps }, text)).split('\0');
  if (times.pop() !== IS_COPYABLE) return undefined;
  const unread = new Set(
    times.filter((line) => line.startsWith('0 ')).map((line) => line.slice('0 '.length)),
  );
  if (unread.has(PROBE)) unread.clear();
  const tree = await readTree(git);
  if (tree.some(({ object }) => object.includes('commit'))) return undefined;
  const used = new Set(tree.map(({ path }) => path).filter((path) => !unread.has(path)));
  return { used, digest: digestInputs(tree, used) };
}

export async function hasSameInputs(git: ConfinedGit, { used, digest }: PrepareInputs): Promise<boolean> {
  return digestInputs(await readTree(git), used) === digest;
}

/** A file that it looked for in vain leaves no trace. So the names count too, wherever it read or listed anything. */
function digestInputs(tree: readonly InputEntry[], used: ReadonlySet<string>): string {
  const visited = new Set(['.', ...used, ...[...used].map((path) => posix.dirname(path))]);
  const hash = createHash('sha256');
  for (const { path, object } of tree) {
    if (used.has(path) && !object.includes('tree')) hash.update(`${object} ${path}\0`);
    else if (visited.has(posix.dirname(path))) hash.update(`${path}\0`);
  }
  return hash.digest('hex');
}

async function readTree(git: ConfinedGit): Promise<InputEntry[]> {
  const listing = await git.stream({ purpose: 'list the files', steps: ['git ls-tree -r -t -z HEAD'] }, text);
  return listing.split('\0').flatMap((line) => {
    const tab = line.indexOf('\t');
    return tab < 0 ? [] : { object: line.slice(0, tab), path: line.slice(tab + 1) };
  });
}
