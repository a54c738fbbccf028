import { z } from 'zod';
import type * as Api from './api-types.ts';
import { samePerson } from '../../domain/person.ts';
import type { Thread } from '../../domain/thread.ts';
import type { Forge, PullDraft } from '../forge.ts';
import { answered, ForgeError, nothingOn, wellFormed } from '../shared/forge-error.ts';
import { toPullRequest, toThread } from '../shared/items.ts';
import { readMarker, withMarker } from '../shared/marker.ts';
import { closingLine, latestRepository } from '../shared/threads.ts';
import type { Permit } from '../source.ts';
import { understood } from './account.ts';
import { type GiteaClient, pageSize } from './client.ts';
import type { GiteaConnection } from './connection.ts';
import { giteaForgeConventions, giteaGitConventions, giteaText } from './conventions.ts';
import { merge, mergeFacts } from './merge.ts';
import { readPull } from './reader.ts';

const { safeBody, safePullBody, safeTitle } = giteaText;

export function giteaForge(connection: GiteaConnection): Forge {
  const { client, account, options, email } = connection;
  const { ids, schemas } = client;
  let hasCommits = false;
  return {
    ...giteaForgeConventions,
    repository: options.repository,
    // Every Gitea has a repository 1, and its address may change.
    repositoryId: `${ids.source} ${client.repository.id} ${client.repository.created_at}`,
    committer: { name: account.login, email },

    defaultBranch: async () => (await latestRepository(client)).default_branch,
    isEmpty: async () => !(hasCommits ||= !(await latestRepository(client)).empty),
    async remote(use) {
      const { full_name, default_branch } = await (use === 'fetch'
        ? latestRepository(client)
        : client.readRepository());
      // Not Gitea's `clone_url`: the token goes only to the address that the operator gave.
      const { url, token } = client.account;
      return { ...giteaGitConventions, url: `${url}/${full_name}.git`, token, defaultBranch: default_branch };
    },
    pull: async (thread) => toPullRequest(ids, await readPull(client, thread)),
    findPull: (branch) => findPull(client, branch),
    openPull: (draft, permit) => openPull(client, draft, permit),
    mergeFacts: (thread) => mergeFacts(connection, thread),
    merge: (thread, commit, permit) => merge(client, thread, commit, permit),

    async openIssue({ key, title, body }, permit) {
      const issue: Api.CreateIssueOption = {
        title: safeTitle(title),
        body: withMarker({ key }, safeBody(body)),
      };
      const answer = await client.inWriteLane(permit, (write) => write('POST', 'issues', issue));
      return toThread(ids, understood(schemas.issue, answer, 'new issue'));
    },
    async findIssue(key) {
      const query = { state: 'all', type: 'issues', created_by: account.login };
      const issue = wellFormed(schemas.issue, await client.listPages('issues', { query })).findLast(
        ({ user, body }) => samePerson(user, account) && readMarker(body)?.key === key,
      );
      return issue && toThread(ids, issue);
    },
  };
}

/** Gitea cannot list a branch's pull requests, and to list all would cost more with each one ever opened. */
async function findPull(client: GiteaClient, branch: string): Promise<Thread | undefined> {
  const base = encodeURIComponent(client.repository.default_branch);
  const head = branch.split('/').map(encodeURIComponent).join('/');
  const items = [
    ...(await client.listPages('pulls', { query: { state: 'open' } })),
    ...(await client.listOnce('pulls', {
      query: { state: 'closed', sort: 'recentupdate', limit: pageSize },
    })),
    // The branch's first pull request into the default branch, however long ago.
    (await client.get(z.unknown(), `pulls/${base}/${head}`).catch(nothingOn(404))) ?? [],
  ].flat();
  return understood(z.array(client.schemas.pull), items, 'list of pull requests')
    .sort((a, b) => b.number - a.number)
    .map((pull) => toThread(client.ids, pull))
    .find(({ pull }) => pull?.branch === branch && !pull.fork);
}

/** Gitea allows a branch one open pull request, so an attempt that a look missed still cannot be doubled. */
async function openPull(client: GiteaClient, draft: PullDraft, permit: Permit): Promise<Thread> {
  const existing = await findPull(client, draft.branch);
  if (existing) return existing;

  const body = safePullBody(draft.body) + (await closingLine(client, draft.closes));
  const pull: Api.CreatePullRequestOption = {
    head: draft.branch,
    base: draft.base,
    title: safeTitle(draft.title),
    body,
  };
  try {
    const answer = await client.inWriteLane(permit, (write) => write('POST', 'pulls', pull));
    return toThread(client.ids, understood(client.schemas.pull, answer, 'new pull request'));
  } catch (error) {
    if (answered(error, 403)) throw new ForgeError(error.message, { kind: 'gone' }, 403);
    if (!(error instanceof ForgeError) || (error.fault.kind !== 'unclear' && error.status !== 409))
      throw error;
    return (await findPull(client, draft.branch).catch(() => undefined)) ?? Promise.reject(error);
  }
}
