import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import type { Thread } from '../../domain/thread.ts';
import type { CommitDraft, CommitSigner, Forge, TreeEdit } from '../forge.ts';
import { ForgeError, wellFormed } from '../shared/forge-error.ts';
import { toPullRequest } from '../shared/items.ts';
import { issueWithKey, openIssue, openPull, pullOfBranch, type ThreadOpener } from '../shared/open-thread.ts';
import { pullUpkeep } from '../shared/pull-upkeep.ts';
import { latestRepository } from '../shared/threads.ts';
import { isRateLimit } from '../source-error.ts';
import type { Client } from './client.ts';
import type { Connection } from './connection.ts';
import { githubForgeConventions, githubGitConventions } from './conventions.ts';
import { understood } from './github-error.ts';
import { mergeFacts } from './merge-facts.ts';
import { leaveMergeQueue, merge } from './merge.ts';
import { issueSchema, pullSchema } from './payloads.ts';
import { readPull } from './reader.ts';
import { githubText } from './text.ts';
import { githubTools } from './tools.ts';

const fresh = { fresh: true };

export function githubForge(connection: Connection): Omit<Forge, 'repository'> {
  const { client, account, entry } = connection;
  const host = new URL(client.repository.html_url).hostname;
  const opener: ThreadOpener = {
    ...{ client, understood, text: githubText, schemas: { issue: issueSchema, pull: pullSchema } },
    findPull: (branch) => findPull(client, branch),
    duplicateStatus: 422,
    mayBeLag: (refusal) => /already exists|"field":"head"/i.test(refusal),
  };
  let hasCommits = false;
  return {
    ...githubForgeConventions,
    ...githubTools(connection),
    ...pullUpkeep(connection, githubText),
    repositoryId: entry.id,
    signCommit: githubCommitSigner(connection),
    committer: { name: account.login, email: `${account.id}+${account.login}@users.noreply.${host}` },

    defaultBranch: async () => (await latestRepository(client)).default_branch,
    async isEmpty() {
      try {
        hasCommits ||= (await client.page('branches', { query: { per_page: 1 } })).items.length > 0;
        return !hasCommits;
      } catch (error) {
        if (isRateLimit(error)) return false;
        throw error;
      }
    },
    async remote(use) {
      const repository = await (use === 'fetch' ? latestRepository(client) : client.readRepository());
      return {
        ...githubGitConventions,
        url: repository.clone_url,
        token: await client.access.gitToken(repository),
        defaultBranch: repository.default_branch,
      };
    },
    pull: async (thread) => toPullRequest(client.ids, await readPull(client, thread)),
    findPull: (branch) => findPull(client, branch),
    openPull: (draft, permit) => openPull(opener, draft, permit),
    mergeFacts: (thread) => mergeFacts(connection, thread),
    merge: (thread, commit, permit) => merge(client, thread, commit, permit),
    leaveMergeQueue: (thread) => leaveMergeQueue(client, thread),

    openIssue: (draft, permit) => openIssue(opener, draft, permit),
    async findIssue(key) {
      const items = await client.list('issues', {
        ...fresh,
        query: { state: 'all', creator: account.login },
      });
      return issueWithKey(client.ids, wellFormed(issueSchema, items), account, key);
    },
  };
}

async function findPull(client: Client, branch: string): Promise<Thread | undefined> {
  // The filter names the owner, who changes when the repository is transferred.
  const [owner] = (await client.readRepository()).full_name.split('/');
  const items = await client.list('pulls', { ...fresh, query: { state: 'all', head: `${owner}:${branch}` } });
  return pullOfBranch(client.ids, understood(z.array(pullSchema), items, 'list of pull requests'), branch);
}

/** GitHub gives up on a request after ten seconds, so a large tree is built in steps. */
const ENTRIES_PER_REQUEST = 100;
/** Text up to this size goes inside the tree's request, since GitHub allows only 500 writes an hour. */
const INLINE_BYTES = 50_000;

const made = z.object({ sha: z.string() });
const madeCommit = made.extend({ verification: z.object({ verified: z.boolean(), reason: z.string() }) });

type PostRequest = (path: string, body: object) => Promise<unknown>;

/** GitHub signs for an App alone, and only a commit that is made through its API with no author given. */
function githubCommitSigner({ account, client }: Connection): CommitSigner | undefined {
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
      throw new ForgeError(`GitHub could not verify a commit (${verification.reason})`, { kind: 'refused' });
    }
    throw new ForgeError(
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
