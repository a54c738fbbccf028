import { mkdir, readdir, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { SetupError } from '../domain/setup-error.ts';
import { Git } from './git.ts';

/** Holds bundles on their way in or out, under the mirror's directory. */
export const TRANSIT = 'transit';

const LEFT_BY_A_KILL = /(\.lock|\.keep|^packed-refs\.new|^gc\.pid)$|^tmp_/;

/** Opens the bare repository, making or mending it as needed. */
export async function openRepository(dir: string): Promise<Git> {
  const git = new Git(resolve(dir));
  await mkdir(git.dir, { recursive: true, mode: 0o700 });
  await requireVersion(git);

  const entries = await readdir(git.dir, { recursive: true, withFileTypes: true });
  for (const entry of entries.filter((entry) => entry.isFile() && LEFT_BY_A_KILL.test(entry.name))) {
    const path = join(entry.parentPath, entry.name);
    // A branch may be named like any of these but a lock.
    if (path.endsWith('.lock') || !path.startsWith(join(git.dir, 'refs'))) await rm(path, { force: true });
  }
  await rm(join(git.dir, TRANSIT), { recursive: true, force: true });
  await mkdir(join(git.dir, TRANSIT));
  // On an existing repository this adds only what is missing.
  await git.run(['init', '--quiet', '--bare', '--template=']);
  return git;
}

export async function deleteRefs(git: Git, prefix: string): Promise<void> {
  const commands = await git.run(['for-each-ref', '--format=delete %(refname)', prefix]);
  if (commands) await git.run(['update-ref', '--stdin'], { input: `${commands}\n` });
}

/** Those of these ids that are commits in the mirror. */
export async function knownCommits(git: Git, ids: readonly string[]): Promise<string[]> {
  if (ids.length === 0) return [];
  const input = ids.filter(isCommitId).join('\n');
  const objects = await git.lines(['cat-file', '--batch-check=%(objectname) %(objecttype)'], { input });
  return objects
    .filter((object) => object.endsWith(' commit'))
    .map((object) => object.replace(' commit', ''));
}

/** Where a branch stood at a time, by its commits' own dates. The tip, if none is so old. */
export async function commitAt(git: Git, tip: string, time: number): Promise<string> {
  const before = `--before=${new Date(time).toISOString()}`;
  return (await git.run(['rev-list', '-1', '--first-parent', before, commitId(tip)])) || tip;
}

export function isCommitId(text: string): boolean {
  return /^[0-9a-f]{40}$/.test(text);
}

/** Anything else could be read by git as an option or a range. */
export function commitId(text: string): string {
  if (!isCommitId(text)) throw new Error(`${JSON.stringify(text)} is not a full commit id.`);
  return text;
}

/** 2.38 brought merging without a checkout, which tells a merge's own edits from what it merged. */
async function requireVersion(git: Git): Promise<void> {
  const found = await git.run(['--version']).catch(() => 'no git');
  const [major = 0, minor = 0] = found.match(/\d+/g)?.map(Number) ?? [];
  if (major > 2 || (major === 2 && minor >= 38)) return;
  throw new SetupError('machine', `Steward needs git 2.38 or newer, and found ${found} on PATH. Install it.`);
}

export interface StoredCommit {
  readonly id: string;
  readonly tree: string;
  readonly parents: readonly string[];
  /** These two are as git takes them from the environment. */
  readonly authored: string;
  readonly committed: string;
  readonly message: string;
}

/** Parents first. */
export async function commitsIn(git: Git, range: readonly string[]): Promise<StoredCommit[]> {
  const format = '--format=%H%n%T%n%P%n@%ad%n@%cd%n%B';
  const log = await git.run(['log', '-z', '--topo-order', '--reverse', '--date=raw', format, ...range]);
  const entries = log.split('\0').filter(Boolean);
  return entries.map((entry) => {
    const [id = '', tree = '', parents = '', authored = '', committed = '', ...lines] = entry.split('\n');
    return { id, tree, parents: parents.match(/\w+/g) ?? [], authored, committed, message: lines.join('\n') };
  });
}
