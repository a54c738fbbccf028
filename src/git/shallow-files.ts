import type { Remote } from '../platforms/forge.ts';
import { loginSettings } from './origin.ts';
import { readRepositoryFile, type StoredRepositoryFile } from './repository-file.ts';
import { openRepository } from './repository.ts';

/** What a repository's default branch holds. */
export interface RepositoryFiles {
  readonly paths: readonly string[];
  /** Empty for a file that it lacks. */
  read(path: string): Promise<string>;
}

interface RemoteFiles extends RepositoryFiles {
  repositoryFile(): Promise<StoredRepositoryFile | undefined>;
}

/** Fetches the names alone into an empty directory, with no history. A file's content is fetched when it is read. */
export async function filesOn(remote: Remote, directory: string): Promise<RemoteFiles> {
  const git = await openRepository(directory);
  const settings = {
    'remote.origin.url': remote.url,
    'remote.origin.promisor': 'true',
    ...loginSettings(remote),
  };
  const branch = `refs/heads/${remote.defaultBranch}`;
  await git.run(['fetch', '--depth=1', '--filter=blob:none', '--no-tags', 'origin', branch], { settings });
  const commit = await git.run(['rev-parse', 'FETCH_HEAD']);
  const paths = (await git.run(['ls-tree', '-r', '-z', '--name-only', commit])).split('\0').filter(Boolean);
  const read = async (path: string): Promise<string> =>
    paths.includes(path) ? git.run(['cat-file', 'blob', `${commit}:${path}`], { settings }) : '';
  return { paths, read, repositoryFile: () => readRepositoryFile(git, commit, { settings }) };
}
