import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { type Person, samePerson } from '../../domain/person.ts';
import type { Thread } from '../../domain/thread.ts';
import type { CommitDraft, CommitSigner, Forge, PullDraft, TreeEdit } from '../forge.ts';
import { answered, ForgeError, wellFormed } from '../shared/forge-error.ts';
import { toPullRequest, toThread } from '../shared/items.ts';
import { readMarker, withMarker } from '../shared/marker.ts';
import { closingLine, latestRepository } from '../shared/threads.ts';
import { isRateLimit } from '../source-error.ts';
import type { Permit } from '../source.ts';
import type { Client } from './client.ts';
import type { Connection } from './connection.ts';
import { githubForgeConventions, githubGitConventions } from './conventions.ts';
import { understood } from './github-error.ts';
import { mergeFacts } from './merge-facts.ts';
import { leaveMergeQueue, merge } from './merge.ts';
import { issueSchema, pullSchema } from './payloads.ts';
import { readPull } from './reader.ts';
import { githubText } from './text.ts';

const fresh = { fresh: true };

export function githubForge(connection: Connection): Forge {
  const { client, account, options } = connection;
  const host = new URL(client.repository.html_url).hostname;
  let hasCommits = false;
  return {
    ...githubForgeConventions,
    repository: options.repository,
    repositoryId: String(client.repository.id),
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
        token: await connection.gitToken(repository),
        defaultBranch: repository.default_branch,
      };
    },
    pull: async (thread) => toPullRequest(client.ids, await readPull(client, thread)),
    findPull: (branch) => findPull(client, branch),
    openPull: (draft, permit) => openPull(client, draft, permit),
    mergeFacts: (thread) => mergeFacts(connection, thread),
    merge: (thread, commit, permit) => merge(client, thread, commit, permit),
    leaveMergeQueue: (thread) => leaveMergeQueue(client, thread),

    async openIssue({ key, title, body }, permit) {
      const issue = {
        title: githubText.safeTitle(title),
        body: withMarker({ key }, githubText.safeBody(body)),
      };
      const answer = await client.inWriteLane(permit, (write) => write('POST', 'issues', issue));
      return toThread(client.ids, understood(issueSchema, answer, 'new issue'));
    },
    findIssue: (key) => findIssue(client, account, key),
  };
}

async function findPull(client: Client, branch: string): Promise<Thread | undefined> {
  // The filter names the owner, who changes when the repository is transferred.
  const [owner] = (await client.readRepository()).full_name.split('/');
  const items = await client.list('pulls', { ...fresh, query: { state: 'all', head: `${owner}:${branch}` } });
  return understood(z.array(pullSchema), items, 'list of pull requests')
    .sort((a, b) => b.number - a.number)
    .map((pull) => toThread(client.ids, pull))
    .find(({ pull }) => pull?.branch === branch && !pull.fork);
}

/** GitHub allows a branch one open pull request, so an attempt that a look missed still cannot be doubled. */
async function openPull(client: Client, draft: PullDraft, permit: Permit): Promise<Thread> {
  const existing = await findPull(client, draft.branch);
  if (existing) return existing;

  const body = githubText.safePullBody(draft.body) + (await closingLine(client, draft.closes));
  const pull = { head: draft.branch, base: draft.base, title: githubText.safeTitle(draft.title), body };
  try {
    const answer = await client.inWriteLane(permit, (write) => write('POST', 'pulls', pull));
    return toThread(client.ids, understood(pullSchema, answer, 'new pull request'));
  } catch (error) {
    if (answered(error, 403)) throw new ForgeError(error.message, { kind: 'gone' }, 403);
    if (!(error instanceof ForgeError) || (error.fault.kind !== 'unclear' && error.status !== 422))
      throw error;
    const opened = await findPull(client, draft.branch).catch(() => undefined);
    if (opened) return opened;
    const mayBeLag = error.status === 422 && /already exists|"field":"head"/i.test(error.message);
    throw mayBeLag ? new ForgeError(error.message, { kind: 'refused' }, 422) : error;
  }
}

async function findIssue(client: Client, account: Person, key: string): Promise<Thread | undefined> {
  const items = await client.list('issues', { ...fresh, query: { state: 'all', creator: account.login } });
  const issue = wellFormed(issueSchema, items).find(
    ({ user, body }) => samePerson(user, account) && readMarker(body)?.key === key,
  );
  return issue && toThread(client.ids, issue);
}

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
