import { z } from 'zod';
import type { Person } from '../../domain/person.ts';
import { SetupError } from '../../domain/setup-error.ts';
import { answered, understood } from './github-error.ts';
import type { GitHubOptions, TokenCredential } from './options.ts';
import { personSchema, type Repository } from './payloads.ts';
import { GitHubTransport } from './transport.ts';

/** Who Steward is on GitHub, and how it proves that. */
export interface GitHubIdentity {
  /** What the operator calls the credential. */
  readonly name: string;
  readonly account: Person;
  readonly handles: readonly string[];
  readonly transport: GitHubTransport;
  gitToken(repository: Repository): Promise<string>;
  /** What GitHub says that the credential may do. */
  grants(): Promise<Grants>;
}

export type Grants =
  | { readonly kind: 'app'; readonly permissions: Readonly<Record<string, string>> }
  | { readonly kind: 'classic'; readonly scopes: readonly string[] }
  /** A fine-grained token does not list its permissions. */
  | { readonly kind: 'unstated' };

export async function tokenIdentity(options: GitHubOptions & TokenCredential): Promise<GitHubIdentity> {
  const { token, variable: name = 'GITHUB_TOKEN' } = options;
  if (!/^[!-~]+$/.test(token)) {
    throw new SetupError(
      'settings',
      `${name} is empty or has spaces or odd characters. Copy the token again.`,
    );
  }
  const current = (): Promise<string> => Promise.resolve(token);
  const transport = new GitHubTransport(options, current);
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
  return {
    name,
    account,
    handles: [account.login, `${account.login}[bot]`],
    transport,
    gitToken: current,
    grants: () => Promise.resolve(scopes ? { kind: 'classic', scopes } : { kind: 'unstated' }),
  };
}
