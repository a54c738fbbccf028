import { z } from 'zod';
import { created, found, invalid, noContent, ok, refuse } from '../http/answer.ts';
import { ARCHIVED, type Call, type Routes } from '../http/call.ts';
import { page } from '../http/lists.ts';
import { ownRepositoryJson, repositoryJson } from '../json/repository.ts';
import { changeSettings, createRepository, deleteRepository, moveRepository } from '../state/lifecycle.ts';
import type { Repository } from '../state/repository.ts';

const name = z.string().regex(/^[\w.-]+$/);

const newRepository = z.object({ name, auto_init: z.boolean().optional(), private: z.boolean().optional() });

const repositoryChanges = z
  .object({
    name,
    default_branch: z.string(),
    private: z.boolean(),
    archived: z.boolean(),
    has_issues: z.boolean(),
    allow_merge_commit: z.boolean(),
    allow_squash_merge: z.boolean(),
    allow_rebase_merge: z.boolean(),
  })
  .partial();

const ROLES = {
  pull: 'read',
  triage: 'triage',
  push: 'write',
  maintain: 'maintain',
  admin: 'admin',
} as const;

const SORT_KEYS: Record<string, (repository: Repository) => string> = {
  created: ({ createdAt }) => createdAt,
  updated: ({ updatedAt }) => updatedAt,
  pushed: ({ pushedAt }) => pushedAt,
  full_name: ({ fullName }) => fullName.toLowerCase(),
};

/** Archived repositories are listed like any other. */
function listing(call: Call, usualSort: string, belongs: (repository: Repository) => boolean) {
  const { sort = usualSort, direction = sort === 'full_name' ? 'asc' : 'desc' } = call.query;
  const key = SORT_KEYS[sort] ?? SORT_KEYS[usualSort];
  const ascending = call.visibleRepositories
    .filter(belongs)
    .sort((one, other) => Number(key(one) > key(other)) - Number(key(one) < key(other)));
  const repositories = direction === 'desc' ? ascending.reverse() : ascending;
  return page(call, repositories, (repository) => ownRepositoryJson(repository, call.incoming));
}

function administered(call: Call) {
  call.require('admin');
  return call.evenIfArchived;
}

export const repositoryRoutes: Routes = {
  /** `permissions` are the account's. A token that is for other repositories still lists the public ones. */
  'GET /user/repos': (call) => {
    const { actor } = call;
    if (call.incoming.installation) call.forbid();
    return listing(call, 'full_name', (repository) => repository.roleOf(actor) !== 'none');
  },

  'GET /orgs/{org}/repos': (call) => {
    const organisation = call.world.account(call.params.org);
    if (organisation?.type !== 'Organization') refuse(404, 'Not Found');
    return listing(call, 'created', ({ owner }) => owner === organisation);
  },

  'GET /users/{username}/repos': (call) => {
    const account = found(call.world.account(call.params.username));
    return listing(call, 'full_name', ({ owner, settings }) => owner === account && !settings.private);
  },

  'POST /orgs/{org}/repos': (call) => {
    const { world, actor } = call;
    const owner = found(world.account(call.params.org));
    if (actor.permission !== 'admin') refuse(403, 'You need admin access to the organization.');
    const input = call.input('Repository', newRepository);
    const files = input.auto_init ? { 'README.md': `# ${input.name}\n` } : undefined;
    const repository = createRepository(world, owner, input.name, { files, isPrivate: input.private }, actor);
    return created(ownRepositoryJson(repository, call.incoming));
  },

  'GET /repos/{owner}/{repo}': ({ repository, incoming }) => ok(ownRepositoryJson(repository, incoming)),

  /** Choosing another default branch leaves open pull requests where they are. */
  'PATCH /repos/{owner}/{repo}': (call) => {
    const repository = administered(call);
    const {
      default_branch: branch,
      name: newName,
      ...settings
    } = call.input('Repository', repositoryChanges);
    if (repository.settings.archived && settings.archived !== false) refuse(403, ARCHIVED);
    if (branch && !repository.branches.has(branch))
      invalid('Repository', { field: 'default_branch', code: 'invalid' });
    if (newName) moveRepository(repository, repository.owner, newName, call.actor);
    if (branch) repository.setDefaultBranch(branch);
    changeSettings(repository, settings, call.actor);
    return ok(repositoryJson(repository));
  },

  'DELETE /repos/{owner}/{repo}': (call) => {
    deleteRepository(administered(call), call.actor);
    return noContent;
  },

  /** The answer still names the former owner. */
  'POST /repos/{owner}/{repo}/transfer': (call) => {
    const repository = administered(call);
    const input = call.input('Repository', z.object({ new_owner: z.string(), new_name: name.optional() }));
    const owner =
      call.world.account(input.new_owner) ?? invalid('Repository', { field: 'new_owner', code: 'invalid' });
    const json = repositoryJson(repository);
    moveRepository(repository, owner, input.new_name ?? repository.name, call.actor);
    return { status: 202, json };
  },

  'POST /repos/{owner}/{repo}/forks': ({ world, evenIfArchived, actor }) => ({
    status: 202,
    json: repositoryJson(world.fork(evenIfArchived, actor)),
  }),

  /** Holds at once, as for a member of the organisation. */
  'PUT /repos/{owner}/{repo}/collaborators/{username}': (call) => {
    const { collaborators } = administered(call);
    const roles = z.enum(['pull', 'triage', 'push', 'maintain', 'admin']).default('push');
    const { permission } = call.input('Collaborator', z.object({ permission: roles }));
    collaborators.set(found(call.world.account(call.params.username)), ROLES[permission]);
    return noContent;
  },

  'DELETE /repos/{owner}/{repo}/collaborators/{username}': (call) => {
    administered(call).collaborators.set(found(call.world.account(call.params.username)), 'none');
    return noContent;
  },
};
