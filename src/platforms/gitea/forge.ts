import { z } from 'zod';
import type { Thread } from '../../domain/thread.ts';
import type { Forge } from '../forge.ts';
import { nothingOn, wellFormed } from '../shared/forge-error.ts';
import { toPullRequest } from '../shared/items.ts';
import { issueWithKey, openIssue, openPull, pullOfBranch, type ThreadOpener } from '../shared/open-thread.ts';
import { pullUpkeep } from '../shared/pull-upkeep.ts';
import { latestRepository } from '../shared/threads.ts';
import { pageSize, understood } from './api.ts';
import type { GiteaClient } from './client.ts';
import type { GiteaConnection } from './connection.ts';
import { draftTitle, giteaForgeConventions, giteaGitConventions, giteaText } from './conventions.ts';
import { merge, mergeFacts } from './merge.ts';
import { readPull } from './reader.ts';
import { giteaTools } from './tools.ts';

export function giteaForge(connection: GiteaConnection): Omit<Forge, 'repository'> {
  const { client, account, entry, email } = connection;
  const { ids, schemas } = client;
  const opener: ThreadOpener = {
    ...{ client, understood, schemas, text: giteaText, duplicateStatus: 409, draftPrefix: 'WIP: ' },
    findPull: (branch) => findPull(client, branch),
  };
  let hasCommits = false;
  return {
    ...giteaForgeConventions,
    ...giteaTools(connection),
    ...pullUpkeep(connection, giteaText, draftTitle),
    repositoryId: entry.id,
    committer: { name: account.login, email },

    defaultBranch: async () => (await latestRepository(client)).default_branch,
    isEmpty: async () => !(hasCommits ||= !(await latestRepository(client)).empty),
    async remote(use) {
      const { full_name, default_branch } = await (use === 'fetch'
        ? latestRepository(client)
        : client.readRepository());
      // Not Gitea's `clone_url`: the token goes only to the address that the operator gave.
      const { url, token } = client.api;
      return { ...giteaGitConventions, url: `${url}/${full_name}.git`, token, defaultBranch: default_branch };
    },
    pull: async (thread) => toPullRequest(ids, await readPull(client, thread)),
    findPull: (branch) => findPull(client, branch),
    openPull: (draft, permit) => openPull(opener, draft, permit),
    mergeFacts: (thread) => mergeFacts(connection, thread),
    merge: (thread, commit, permit) => merge(client, thread, commit, permit),

    openIssue: (draft, permit) => openIssue(opener, draft, permit),
    async findIssue(key) {
      const query = { state: 'all', type: 'issues', created_by: account.login };
      const issues = wellFormed(schemas.issue, await client.listPages('issues', { query }));
      return issueWithKey(ids, issues, account, key);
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
  const pulls = understood(z.array(client.schemas.pull), items, 'list of pull requests');
  return pullOfBranch(client.ids, pulls, branch);
}
