import type { ChangedFile } from '../state/diff.ts';
import type { Commit } from '../state/git.ts';
import type { Account, Credential } from '../state/records.ts';
import type { Repository } from '../state/repository.ts';
import { nodeId, urlFields, userJson, userOrGhostJson } from './accounts.ts';

const LINKS = `archive assignees blobs branches collaborators comments commits compare contents contributors
  deployments downloads events forks git_commits git_refs git_tags hooks issue_comment issue_events issues
  keys labels languages merges milestones notifications pulls releases stargazers statuses subscribers
  subscription tags teams trees`;

export const encodePath = (path: string) => path.split('/').map(encodeURIComponent).join('/');

export function repositoryJson(repository: Repository) {
  const open = repository.threads.filter((thread) => !thread.closed && !thread.gone).length;
  const cloneUrl = `${repository.webUrl}.git`;
  return {
    id: repository.id,
    node_id: nodeId('R', repository.id),
    name: repository.name,
    full_name: repository.fullName,
    owner: userOrGhostJson(repository.world, repository.owner),
    visibility: repository.settings.private ? 'private' : 'public',
    fork: repository.parent !== undefined,
    default_branch: repository.defaultBranch,
    url: repository.apiUrl,
    html_url: repository.webUrl,
    ...{ clone_url: cloneUrl, git_url: cloneUrl, ssh_url: cloneUrl, svn_url: repository.webUrl },
    ...urlFields(repository.apiUrl, LINKS),
    ...{ description: null, homepage: null, language: null, license: null, mirror_url: null },
    ...{ ...repository.settings, has_projects: false, has_wiki: false, has_pages: false },
    ...{ has_downloads: false, has_discussions: false, disabled: false },
    ...{
      forks: 0,
      forks_count: 0,
      watchers: 0,
      watchers_count: 0,
      stargazers_count: 0,
      size: repository.isEmpty ? 0 : 1,
    },
    ...{ network_count: 0, subscribers_count: 0, open_issues: open, open_issues_count: open },
    created_at: repository.createdAt,
    updated_at: repository.updatedAt,
    pushed_at: repository.pushedAt,
  };
}

export function permissionsJson(repository: Repository, account: Account | undefined) {
  return {
    admin: repository.allows(account, 'admin'),
    maintain: repository.allows(account, 'maintain'),
    push: repository.allows(account, 'write'),
    triage: repository.allows(account, 'triage'),
    pull: repository.allows(account, 'read'),
  };
}

/** With the caller's own permissions. An App is no collaborator, whatever its installation may do. */
export function ownRepositoryJson(repository: Repository, { viewer, installation }: Credential) {
  const permissions = permissionsJson(repository, viewer);
  const none = Object.fromEntries(Object.keys(permissions).map((name) => [name, false]));
  return { ...repositoryJson(repository), permissions: installation ? none : permissions };
}

export function commitJson({ apiUrl, webUrl, world }: Repository, commit: Commit) {
  const { sha, author, committer, message, tree } = commit;
  return {
    sha,
    node_id: nodeId('C', sha),
    url: `${apiUrl}/commits/${sha}`,
    html_url: `${webUrl}/commit/${sha}`,
    comments_url: `${apiUrl}/commits/${sha}/comments`,
    commit: {
      ...{ author, committer, message, comment_count: 0 },
      tree: { sha: tree, url: `${apiUrl}/git/trees/${tree}` },
      url: `${apiUrl}/git/commits/${sha}`,
    },
    author: userJson(world, world.account(author.name)),
    committer: userJson(world, world.account(committer.name)),
    parents: commit.parents.map((parent) => ({ sha: parent, url: `${apiUrl}/commits/${parent}` })),
  };
}

export function changedFileJson({ apiUrl, webUrl }: Repository, sha: string, file: ChangedFile) {
  const path = encodePath(file.path);
  return {
    sha: file.blob,
    filename: file.path,
    previous_filename: file.previousPath,
    status: file.status,
    additions: file.additions,
    deletions: file.deletions,
    changes: file.additions + file.deletions,
    patch: file.patch || undefined,
    blob_url: `${webUrl}/blob/${sha}/${path}`,
    raw_url: `${webUrl}/raw/${sha}/${path}`,
    contents_url: `${apiUrl}/contents/${path}?ref=${sha}`,
  };
}

export function lineCounts(files: ChangedFile[]) {
  return {
    additions: files.reduce((sum, file) => sum + file.additions, 0),
    deletions: files.reduce((sum, file) => sum + file.deletions, 0),
  };
}
