import { createAppAuth } from '@octokit/auth-app';
import { z } from 'zod';
import type { Person } from '../../domain/person.ts';
import { SetupError } from '../../domain/setup-error.ts';
import { answered, ForgeError } from '../shared/forge-error.ts';
import { isRateLimit } from '../source-error.ts';
import { GitTokens, KeptToken } from './app-tokens.ts';
import { understood } from './github-error.ts';
import type { AppCredential, GitHubOptions, TokenCredential } from './options.ts';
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

type Grants =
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

const installationSchema = z.object({
  id: z.number(),
  app_slug: z.string(),
  permissions: z.record(z.string(), z.string()),
});

export async function appIdentity(options: GitHubOptions, app: AppCredential): Promise<GitHubIdentity> {
  const auth = createAppAuth({ appId: app.id, privateKey: app.privateKey });
  const asApp = new GitHubTransport(options, async () => (await auth({ type: 'app' })).token);

  async function readInstallation(): Promise<z.infer<typeof installationSchema>> {
    const path = `/repos/${options.repository}/installation`;
    const { data } = await asApp
      .request({ method: 'GET', path, fresh: true, followRedirects: true })
      .catch((error: unknown) => {
        throw installationProblem(error, options, app);
      });
    return understood(installationSchema, data, 'installation');
  }
  const { id, app_slug: slug } = await readInstallation();

  async function issue(limits: object): Promise<string> {
    try {
      const path = `/app/installations/${id}/access_tokens`;
      const { data } = await asApp.request({ method: 'POST', path, body: limits });
      const { token } = understood(z.object({ token: z.string() }), data, 'installation token');
      app.onToken(token);
      return token;
    } catch (error) {
      throw withoutToken(error, slug);
    }
  }

  const tokens = new KeptToken(() => issue({}));
  const transport = new GitHubTransport(options, tokens);
  const bot = await transport.request({
    method: 'GET',
    path: `/users/${encodeURIComponent(`${slug}[bot]`)}`,
  });
  const account = understood(personSchema, bot.data, 'account');
  let gitTokens: GitTokens | undefined;
  return {
    name: `the App ${slug}`,
    account,
    handles: [slug, account.login],
    transport,
    gitToken(repository) {
      const issueForGit = (): Promise<string> => issue({ repository_ids: [repository.id] });
      gitTokens ??= new GitTokens(issueForGit, transport.fetch, options.requestTimeout);
      return gitTokens.working(repository).catch(async (error: unknown) => {
        // Under a rate limit the API's own has to do.
        if (isRateLimit(error)) return (await tokens.current()).value;
        throw error;
      });
    },
    grants: async () => ({ kind: 'app', permissions: (await readInstallation()).permissions }),
  };
}

/** The call that wanted the token was never sent, and this failure's status says nothing of that call's subject. */
function withoutToken(error: unknown, slug: string): unknown {
  if (!(error instanceof ForgeError) || isRateLimit(error)) return error;
  const fix = answered(error, 401, 403, 404, 422)
    ? ' Check that it is still installed, not suspended and has this key, then start Steward again.'
    : '';
  return new ForgeError(`The App ${slug} got no token. ${error.message}.${fix}`, { kind: 'refused' }, 401);
}

function installationProblem(error: unknown, { repository }: GitHubOptions, { id }: AppCredential): unknown {
  if (answered(error, 401)) {
    const fix = "Check GITHUB_APP_ID, that the private key is that App's, and this machine's clock.";
    return new SetupError('settings', `GitHub rejected the key of the App ${id}. ${fix}`);
  }
  if (!answered(error, 404)) return error;
  const fix =
    "Install it there from the App's page on GitHub, or correct github.repository or GITHUB_APP_ID.";
  return new SetupError('settings', `The App ${id} is not installed on ${repository}. ${fix}`);
}
