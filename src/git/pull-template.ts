import { posix } from 'node:path';
import type { Git } from './git.ts';
import { Snapshot } from './snapshot.ts';

const TIME_LIMIT_MS = 15_000;

/** The template in the first of these folders that has one. */
export async function readPullTemplate(
  git: Git,
  commit: string,
  folders: readonly string[],
): Promise<string | undefined> {
  const listed = await git.run([
    'ls-tree',
    '-z',
    '--name-only',
    commit,
    '--',
    ...folders.map((folder) => `${folder}/`),
  ]);
  const templates = listed
    .split('\0')
    .filter((path) => /(?:^|\/)pull_request_template\.(?:md|txt|ya?ml)$/i.test(path));
  const [path] = folders.flatMap((folder) => templates.filter((each) => posix.dirname(each) === folder));
  if (path === undefined) return undefined;
  const { lines } = await new Snapshot(git, commit, AbortSignal.timeout(TIME_LIMIT_MS)).read(path);
  return lines.join('\n').trim() || undefined;
}
