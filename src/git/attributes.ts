import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Git } from './git.ts';
import { commitId, TRANSIT } from './repository.ts';

/** Those of the paths to which the commit's `.gitattributes` files give the attribute, each with its value or `set`. */
export async function pathsWithAttribute(
  git: Git,
  commit: string,
  attribute: string,
  paths: readonly string[],
): Promise<Map<string, string>> {
  // Before 2.40, git reads a commit's attributes only from an index.
  const env = { GIT_INDEX_FILE: join(git.dir, TRANSIT, randomUUID()) };
  try {
    await git.run(['read-tree', commitId(commit)], { env });
    const input = paths.map((path) => `${path}\0`).join('');
    const listed = await git.run(['check-attr', '--cached', '-z', '--stdin', attribute], { env, input });
    const entries = [...listed.matchAll(/([^\0]*)\0[^\0]*\0([^\0]*)\0/g)];
    return new Map(
      entries.flatMap(([, path = '', value = '']) =>
        ['unspecified', 'unset'].includes(value) ? [] : [[path, value]],
      ),
    );
  } finally {
    await rm(env.GIT_INDEX_FILE, { force: true });
  }
}

/** Those of the paths that the commit marks `linguist-generated`. */
export async function markedGenerated(
  git: Git,
  commit: string,
  paths: readonly string[],
): Promise<Set<string>> {
  const marked = await pathsWithAttribute(git, commit, 'linguist-generated', paths);
  return new Set([...marked].flatMap(([path, value]) => (value === 'false' ? [] : [path])));
}
