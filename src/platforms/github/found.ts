// GitHub's repositories as a listing shows them.
import { z } from 'zod';
import type { Person } from '../../domain/person.ts';
import type { ListedRepository } from '../forge-account.ts';
import type { FoundRepository } from '../shared/account/listing.ts';
import { answered } from '../shared/forge-error.ts';
import type { GitHubApi } from './api.ts';
import { SignOnNeeded, understood } from './github-error.ts';
import { type Repository, repositorySchema } from './payloads.ts';

interface CredentialHolder {
  /** What the operator calls the credential. */
  readonly name: string;
  readonly account: Person;
  /** Ends the message about a repository that it cannot see. */
  readonly advice?: string;
}

const detailsSchema = z.object({ repository: repositorySchema, installation: z.number().optional() });

type EntryDetails = z.infer<typeof detailsSchema>;

export function entryDetails({ details, name }: ListedRepository): EntryDetails {
  return understood(detailsSchema, details, `record of ${name}`);
}

export function repositoriesIn(items: readonly unknown[]): Repository[] {
  return understood(z.array(repositorySchema), items, 'list of repositories');
}

export function foundOnGitHub(
  repository: Repository,
  { name: credential, account }: CredentialHolder,
  installation?: number,
): FoundRepository {
  const name = repository.full_name.toLowerCase();
  // An App is no collaborator, so the repository lists no rights for it.
  const isReadOnly = account.kind !== 'bot' && repository.permissions?.push === false;
  const readOnly =
    `${account.login} cannot push to ${name}. Give that account write access, ` +
    `and ${credential} write permission for contents, issues and pull requests.`;
  return {
    id: String(repository.id),
    number: repository.id,
    name,
    url: repository.html_url,
    isPrivate: repository.private !== false,
    archived: repository.archived === true,
    createdAt: Math.floor(Date.parse(repository.created_at ?? '') / 1000) || 0,
    ownerId: repository.owner.id,
    details: { repository, ...(installation && { installation }) },
    ...(isReadOnly && { readOnly }),
  };
}

/** The repository that a name leads to, or the words why there is none. */
export async function repositoryNamed(
  api: GitHubApi,
  name: string,
  { name: credential, account, advice = '' }: CredentialHolder,
  signal?: AbortSignal,
): Promise<Repository | string> {
  try {
    return await api.get(repositorySchema, `/repos/${name}`, { followRedirects: true, signal });
  } catch (error) {
    if (error instanceof SignOnNeeded) return `${credential} cannot reach ${name}. ${error.message}`;
    if (answered(error, 403, 451)) return `${credential} is refused access to ${name}. ${error.message}`;
    if (!answered(error, 404)) throw error;
    return (
      `The repository ${name} was not found, or ${account.login} cannot see it (404). ` +
      `Check github.repository, and that ${credential} has access to it.${advice}`
    );
  }
}
