import { z } from 'zod';
import type { Person } from '../../domain/person.ts';
import { SetupError } from '../../domain/setup-error.ts';
import { ownerOf, type OwnersRepositories, type RepositoryFinder } from '../shared/account/listing.ts';
import { answered } from '../shared/forge-error.ts';
import { WriteLane } from '../shared/write-lane.ts';
import { GitHubApi } from './api.ts';
import { foundOnGitHub, repositoriesIn, repositoryNamed } from './found.ts';
import { understood } from './github-error.ts';
import type { GitHubAccountOptions, TokenCredential } from './options.ts';
import { personSchema, type Repository } from './payloads.ts';
import { fineGrainedAdvice } from './permissions.ts';
import { GitHubServer, GitHubTransport } from './transport.ts';

/** Who Steward is on GitHub, and how it proves that. */
export interface GitHubIdentity {
  /** What the operator calls the credential. */
  readonly name: string;
  readonly account: Person;
  readonly handles: readonly string[];
  readonly server: GitHubServer;
  /** It is used for nothing but merging. */
  readonly onlyMerges?: boolean;
  /** A token has one for all repositories. */
  accessThrough(installation: number | undefined): GitHubAccess;
  finder(signal?: AbortSignal): RepositoryFinder;
}

/** A token, or one installation of an App. GitHub counts the requests and the writes of each by themselves. */
export interface GitHubAccess {
  readonly transport: GitHubTransport;
  readonly lane: WriteLane;
  gitToken(repository: Repository): Promise<string>;
  /** What GitHub says that the credential may do. */
  grants(repository: Repository): Promise<GrantedPermissions>;
}

type GrantedPermissions =
  | { readonly kind: 'app'; readonly permissions: Readonly<Record<string, string>> }
  | { readonly kind: 'classic'; readonly scopes: readonly string[] }
  /** A fine-grained token does not list its permissions. */
  | { readonly kind: 'unstated' };

export async function tokenIdentity(
  options: GitHubAccountOptions,
  { token, variable: name = 'GITHUB_TOKEN', onlyMerges }: TokenCredential,
): Promise<GitHubIdentity> {
  if (!/^[!-~]+$/.test(token)) {
    throw new SetupError(
      'settings',
      `${name} is empty or has spaces or odd characters. Copy the token again.`,
    );
  }
  const current = (): Promise<string> => Promise.resolve(token);
  const server = new GitHubServer(options);
  const transport = new GitHubTransport(server, current);
  const { data, headers } = await transport
    .request({ method: 'GET', path: '/user' })
    .catch((error: unknown) => {
      if (!answered(error, 401, 403)) throw error;
      const fix = 'Set it to a personal access token that has not expired.';
      const cause = error.status === 401 ? `${name} (401)` : `${name}. ${error.message}`;
      throw new SetupError('settings', `GitHub rejected ${cause}. ${fix}`);
    });
  const account = understood(personSchema, data, 'account');
  const scopes = z.string().safeParse(headers['x-oauth-scopes']).data?.split(/,\s*/);
  const access: GitHubAccess = {
    transport,
    lane: new WriteLane(options.writeInterval, () => transport.limit.check()),
    gitToken: current,
    grants: () => Promise.resolve(scopes ? { kind: 'classic', scopes } : { kind: 'unstated' }),
  };
  const advice = token.startsWith('github_pat_') ? ` ${fineGrainedAdvice}` : '';
  return {
    ...{ name, account, server, onlyMerges },
    handles: [account.login, `${account.login}[bot]`],
    accessThrough: () => access,
    finder: (signal) => tokenFinder(new GitHubApi(transport), { name, account, advice }, signal),
  };
}

function tokenFinder(
  api: GitHubApi,
  holder: { readonly name: string; readonly account: Person; readonly advice: string },
  signal?: AbortSignal,
): RepositoryFinder {
  const { name, account, advice } = holder;
  async function listAll(): Promise<OwnersRepositories> {
    const repositories: Repository[] = [];
    let isPartial = false;
    // In this order a new repository changes only the last page.
    const query = { sort: 'created', direction: 'asc' };
    for await (const { items, headers } of api.pages('/user/repos', { query, signal })) {
      repositories.push(...repositoriesIn(items));
      isPartial ||= String(headers['x-github-sso']).startsWith('partial-results');
    }
    const signOn = `${name} is not authorised for an organisation's single sign-on. Authorise it under "Configure SSO" on its page of tokens.`;
    return {
      found: repositories.map((repository) => foundOnGitHub(repository, holder)),
      fix: `Give ${account.login} write access to each repository, and ${name} access to it.${advice}`,
      hidden: isPartial ? signOn : undefined,
    };
  }
  let all: Promise<OwnersRepositories> | undefined;
  return {
    async named(repository) {
      const found = await repositoryNamed(api, repository, holder, signal);
      return typeof found === 'string' ? found : foundOnGitHub(found, holder);
    },
    async ofOwner(owner) {
      const { found, ...rest } = await (all ??= listAll());
      return { ...rest, found: found.filter((each) => ownerOf(each.name) === owner) };
    },
  };
}
