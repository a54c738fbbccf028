import { z } from 'zod';
import { type Person, samePerson } from '../../domain/person.ts';
import type { Thread, ThreadId } from '../../domain/thread.ts';
import type { Forge, PullDraft } from '../forge.ts';
import { isRateLimit } from '../source-error.ts';
import type { Permit } from '../source.ts';
import type { Client } from './client.ts';
import { githubCommitSigner } from './commit-signer.ts';
import type { Connection } from './connection.ts';
import { githubForgeConventions, githubGitConventions } from './conventions.ts';
import { answered, GitHubError, understood } from './github-error.ts';
import { mergeFacts } from './merge-facts.ts';
import { leaveMergeQueue, merge } from './merge.ts';
import { readMarker, safeBody, safePullBody, safeTitle, withMarker } from './outgoing-text.ts';
import { issueSchema, pullRequestOf, pullSchema, type Repository, threadOf, wellFormed } from './payloads.ts';
import { numberOf } from './references.ts';
import { readPull } from './threads.ts';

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
    pull: async (thread) => pullRequestOf(await readPull(client, thread)),
    findPull: (branch) => findPull(client, branch),
    openPull: (draft, permit) => openPull(client, draft, permit),
    mergeFacts: (thread) => mergeFacts(connection, thread),
    merge: (thread, commit, permit) => merge(client, thread, commit, permit),
    leaveMergeQueue: (thread) => leaveMergeQueue(client, thread),

    async openIssue({ key, title, body }, permit) {
      const issue = { title: safeTitle(title), body: withMarker({ key }, safeBody(body)) };
      const answer = await client.inWriteLane(permit, (write) => write('POST', 'issues', issue));
      return threadOf(understood(issueSchema, answer, 'new issue'));
    },
    findIssue: (key) => findIssue(client, account, key),
  };
}

function latestRepository(client: Client): Promise<Repository> {
  return client.readRepository().catch((error: unknown) => {
    if (isRateLimit(error)) return client.repository;
    throw error;
  });
}

async function findPull(client: Client, branch: string): Promise<Thread | undefined> {
  // The filter names the owner, who changes when the repository is transferred.
  const [owner] = (await client.readRepository()).full_name.split('/');
  const items = await client.list('pulls', { ...fresh, query: { state: 'all', head: `${owner}:${branch}` } });
  return understood(z.array(pullSchema), items, 'list of pull requests')
    .sort((a, b) => b.number - a.number)
    .map(threadOf)
    .find(({ pull }) => pull?.branch === branch && !pull.fork);
}

/** GitHub allows a branch one open pull request, so an attempt that a look missed still cannot be doubled. */
async function openPull(client: Client, draft: PullDraft, permit: Permit): Promise<Thread> {
  const existing = await findPull(client, draft.branch);
  if (existing) return existing;

  const body = safePullBody(draft.body) + (await closingLine(client, draft.closes));
  const pull = { head: draft.branch, base: draft.base, title: safeTitle(draft.title), body };
  try {
    const answer = await client.inWriteLane(permit, (write) => write('POST', 'pulls', pull));
    return threadOf(understood(pullSchema, answer, 'new pull request'));
  } catch (error) {
    if (answered(error, 403)) throw new GitHubError(error.message, { kind: 'gone' }, 403);
    if (!(error instanceof GitHubError) || (error.fault.kind !== 'unclear' && error.status !== 422))
      throw error;
    const opened = await findPull(client, draft.branch).catch(() => undefined);
    if (opened) return opened;
    const mayBeLag = error.status === 422 && /already exists|"field":"head"/i.test(error.message);
    throw mayBeLag ? new GitHubError(error.message, { kind: 'refused' }, 422) : error;
  }
}

async function closingLine(client: Client, thread: ThreadId | undefined): Promise<string> {
  const number = thread && numberOf(thread);
  if (!number) return '';
  try {
    const issue = await client.get(issueSchema, `issues/${number}`);
    return issue.pull_request ? '' : `\n\nCloses #${number}`;
  } catch (error) {
    if (answered(error, 301, 404, 410)) return '';
    throw error;
  }
}

async function findIssue(client: Client, account: Person, key: string): Promise<Thread | undefined> {
  const items = await client.list('issues', { ...fresh, query: { state: 'all', creator: account.login } });
  const issue = wellFormed(issueSchema, items).find(
    ({ user, body }) => samePerson(user, account) && readMarker(body)?.key === key,
  );
  return issue && threadOf(issue);
}
