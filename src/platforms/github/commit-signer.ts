import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import type { CommitDraft, CommitSigner, TreeEdit } from '../forge.ts';
import type { Connection } from './connection.ts';
import { GitHubError, understood } from './github-error.ts';

/** GitHub gives up on a request after ten seconds, so a large tree is built in steps. */
const ENTRIES_PER_REQUEST = 100;
/** Text up to this size goes inside the tree's request, since GitHub allows only 500 writes an hour. */
const INLINE_BYTES = 50_000;

const made = z.object({ sha: z.string() });
const madeCommit = made.extend({ verification: z.object({ verified: z.boolean(), reason: z.string() }) });

type PostRequest = (path: string, body: object) => Promise<unknown>;

/** GitHub signs for an App alone, and only a commit that is made through its API with no author given. */
export function githubCommitSigner({ account, client }: Connection): CommitSigner | undefined {
  if (account.kind !== 'bot') return undefined;
  return async (draft, permit) => {
    // Each write takes its own turn, so that replies need not wait for a large commit.
    const post: PostRequest = (path, body) =>
      client.inWriteLane(permit, (write) => write('POST', path, body));
    const { message, parents } = draft;
    const answer = await post('git/commits', { message, parents, tree: await makeTree(post, draft) });
    const { sha, verification } = understood(madeCommit, answer, 'new commit');
    if (verification.verified) return sha;
    if (verification.reason.startsWith('gpgverify_')) {
      throw new GitHubError(`GitHub could not verify a commit (${verification.reason})`, { kind: 'refused' });
    }
    throw new GitHubError(
      `GitHub did not sign the commit (${verification.reason}). ` +
        'On an Enterprise Server, have web commit signing switched on. Or remove `signing` from the settings.',
      { kind: 'gone' },
    );
  };
}

async function makeTree(post: PostRequest, { baseTree, edits }: CommitDraft): Promise<string | undefined> {
  // A file can take a directory's name, or the reverse, only once the old entry is gone.
  const ordered = [...edits.filter(({ id }) => id === null), ...edits.filter(({ id }) => id !== null)];
  let tree = baseTree;
  for (let start = 0; start < ordered.length; start += ENTRIES_PER_REQUEST) {
    const entries: object[] = [];
    for (const edit of ordered.slice(start, start + ENTRIES_PER_REQUEST)) {
      entries.push(await treeEntry(post, edit));
    }
    tree = understood(made, await post('git/trees', { base_tree: tree, tree: entries }), 'new tree').sha;
  }
  return tree;
}

async function treeEntry(post: PostRequest, { path, mode, id, content }: TreeEdit): Promise<object> {
  const entry = { path, mode, type: mode === '160000' ? 'commit' : 'blob' };
  const bytes = await content?.();
  if (!bytes) return { ...entry, sha: id };
  if (bytes.length > 0 && bytes.length <= INLINE_BYTES && isUtf8(bytes) && !bytes.includes(0)) {
    return { ...entry, content: bytes.toString() };
  }
  const blob = await post('git/blobs', { content: bytes.toString('base64'), encoding: 'base64' });
  return { ...entry, sha: understood(made, blob, 'new blob').sha };
}
