import { z } from 'zod';
import type { ListedRepository } from '../forge-account.ts';
import { type FoundRepository, ownerOf, type RepositoryFinder } from '../shared/account/listing.ts';
import { answered } from '../shared/forge-error.ts';
import { type GiteaApi, GiteaRedirect, listPages, understood } from './api.ts';
import { type GiteaRepository, repositorySchema } from './payloads.ts';

export function repositoryIn({ details, name }: ListedRepository): GiteaRepository {
  return understood(repositorySchema, details, `record of ${name}`);
}

export function giteaFinder(api: GiteaApi, login: string, signal?: AbortSignal): RepositoryFinder {
  async function read(name: string): Promise<FoundRepository> {
    const { data } = await api.request({ method: 'GET', path: `/repos/${name}`, signal });
    return foundOnGitea(understood(repositorySchema, data, 'repository'), login);
  }
  async function listAll(): Promise<FoundRepository[]> {
    const items = await listPages((call) => api.request(call), '/user/repos', { signal });
    const repositories = understood(z.array(repositorySchema), items, 'list of repositories');
    return repositories.map((repository) => foundOnGitea(repository, login));
  }
  let all: Promise<FoundRepository[]> | undefined;
  return {
    async named(name) {
      try {
        return await follow(read, name);
      } catch (error) {
        if (!answered(error, 404)) throw error;
        const fix =
          'Check gitea.repository, that the account has access to it, and that the token is not limited to public ones.';
        return `The repository ${name} was not found, or ${login} cannot see it (404). ${fix}`;
      }
    },
    ofOwner: async (owner) => ({
      found: (await (all ??= listAll())).filter(({ name }) => ownerOf(name) === owner),
      fix: `Give ${login} write access to each repository, and a token that is not limited to public ones.`,
    }),
  };
}

/**
 * Takes only the new name from a redirect, so the token goes to no other address.
 * The owner's name and the repository's may both have changed.
 */
async function follow<T>(read: (name: string) => Promise<T>, name: string, hopsLeft: number = 2): Promise<T> {
  try {
    return await read(name);
  } catch (error) {
    const to =
      error instanceof GiteaRedirect && /\/repos\/([\w.-]+\/[\w.-]+)\/?(?:\?|$)/.exec(error.location)?.[1];
    if (!to || hopsLeft === 0) throw error;
    return follow(read, to, hopsLeft - 1);
  }
}

function foundOnGitea(repository: GiteaRepository, login: string): FoundRepository {
  const { id, owner, permissions, mirror } = repository;
  const name = repository.full_name.toLowerCase();
  const createdAt = Math.floor(Date.parse(repository.created_at) / 1000);
  const readOnly = mirror
    ? `${name} is a mirror, to which nobody can push. Name the repository that it copies.`
    : `${login} cannot push to ${name}. Give that account write access.`;
  return {
    // Every Gitea has a repository 1, and its address may change.
    id: `gitea ${id} ${createdAt}`,
    ...{ number: id, name, createdAt, url: repository.html_url, archived: repository.archived },
    isPrivate: repository.private || repository.internal || owner.visibility !== 'public',
    ownerId: owner.id,
    details: repository,
    ...((mirror || !permissions.push) && { readOnly }),
  };
}
