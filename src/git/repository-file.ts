import { misnamedRepositoryFile, repositoryFileName } from '../domain/repository-file.ts';
import type { Git, GitCall } from './git.ts';
import { commitId } from './repository.ts';

const MAX_BYTES = 16 * 1024;

/** `.steward.yaml` as a commit has it. A fault is a whole message. */
export type StoredRepositoryFile = { readonly commit: string } & (
  { readonly bytes: Buffer } | { readonly fault: string }
);

/** Nothing if the commit has none. */
export async function readRepositoryFile(
  git: Git,
  commit: string,
  call: GitCall = {},
): Promise<StoredRepositoryFile | undefined> {
  const listing = ['ls-tree', '--long', commitId(commit), '--', repositoryFileName, misnamedRepositoryFile];
  const entries = (await git.lines(listing, call)).map((line) => line.split(/\s+/));
  const [mode = '', , blob = '', size, name] =
    entries.find((entry) => entry[4] === repositoryFileName) ?? entries[0] ?? [];
  if (name === undefined) return undefined;
  if (name === misnamedRepositoryFile)
    return { commit, fault: `${misnamedRepositoryFile} is not read. Rename it to ${repositoryFileName}.` };
  // A link's target would be a file that a worker may change.
  if (!mode.startsWith('100'))
    return { commit, fault: `${name} is a link or a directory. Commit a plain file in its place.` };
  if (Number(size) > MAX_BYTES)
    return {
      commit,
      fault: `${name} has more than ${MAX_BYTES / 1024} KB. Move long commands into scripts.`,
    };
  const chunks: Buffer[] = [];
  await git.run(['cat-file', 'blob', blob], { ...call, onOutput: (chunk) => chunks.push(chunk) });
  return { commit, bytes: Buffer.concat(chunks) };
}
