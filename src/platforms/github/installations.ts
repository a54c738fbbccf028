import { createAppAuth } from '@octokit/auth-app';
import { z } from 'zod';
import { answered, ForgeError, wellFormed } from '../shared/forge-error.ts';
import { WriteLane } from '../shared/write-lane.ts';
import { isRateLimit } from '../source-error.ts';
import { GitHubApi } from './api.ts';
import { GitTokens, KeptToken } from './app-tokens.ts';
import { KeyRejected, understood } from './github-error.ts';
import type { GitHubAccess } from './identity.ts';
import type { AppCredential, GitHubAccountOptions } from './options.ts';
import { type GitHubServer, GitHubTransport } from './transport.ts';

const installationSchema = z.object({
  id: z.number(),
  app_slug: z.string(),
  html_url: z.string(),
  // An enterprise has no login, and no repository.
  account: z.object({ login: z.string().optional() }).nullish(),
  repository_selection: z.string().optional(),
  suspended_at: z.string().nullish(),
  permissions: z.record(z.string(), z.string()),
});
export type Installation = z.infer<typeof installationSchema>;

/** An App's installations. Where there is none to use, a method gives the words why. */
export class Installations {
  readonly #server: GitHubServer;
  readonly #options: GitHubAccountOptions;
  readonly #app: AppCredential;
  readonly #asApp: GitHubApi;
  readonly #accesses = new Map<number, GitHubAccess>();

  constructor(server: GitHubServer, options: GitHubAccountOptions, app: AppCredential) {
    const auth = createAppAuth({ appId: app.id, privateKey: app.privateKey });
    this.#server = server;
    this.#options = options;
    this.#app = app;
    this.#asApp = new GitHubApi(new GitHubTransport(server, async () => (await auth({ type: 'app' })).token));
  }

  async on(repository: string, signal?: AbortSignal): Promise<Installation | string> {
    const reading = { fresh: true, followRedirects: true, signal };
    const found = await this.#asApp
      .get(installationSchema, `/repos/${repository}/installation`, reading)
      .catch((error: unknown) => (answered(error, 404) ? undefined : this.#fail(error)));
    return this.#usable(found, repository);
  }

  /** Looks owners up in one reading of the list. */
  byOwner(signal?: AbortSignal): (owner: string) => Promise<Installation | string> {
    let all: Promise<Installation[]> | undefined;
    return async (owner) => {
      all ??= this.#asApp.list('/app/installations', { fresh: true, signal }).then(
        (items) => wellFormed(installationSchema, items),
        (error: unknown) => this.#fail(error),
      );
      const found = (await all).find(({ account }) => account?.login?.toLowerCase() === owner);
      return this.#usable(found, owner);
    };
  }

  accessThrough(installation: number): GitHubAccess {
    const access = this.#accesses.get(installation) ?? this.#openAccess(installation);
    this.#accesses.set(installation, access);
    return access;
  }

  #usable(found: Installation | undefined, place: string): Installation | string {
    const { id } = this.#app;
    if (found?.suspended_at)
      return `The App ${id} is suspended on ${place}. Unsuspend it at ${found.html_url}`;
    const fix =
      "Install it there from the App's page on GitHub, or correct github.repository or GITHUB_APP_ID.";
    return found ?? `The App ${id} is not installed on ${place}. ${fix}`;
  }

  #fail(error: unknown): never {
    throw answered(error, 401) ? new KeyRejected(this.#app.id) : error;
  }

  #openAccess(installation: number): GitHubAccess {
    const { writeInterval, requestTimeout } = this.#options;
    const tokens = new KeptToken(() => this.#issueToken(installation, {}));
    const transport = new GitHubTransport(this.#server, tokens);
    const forGit = new Map<number, GitTokens>();
    return {
      transport,
      lane: new WriteLane(writeInterval, () => transport.limit.check()),
      gitToken: (repository) => {
        const issue = (): Promise<string> =>
          this.#issueToken(installation, { repository_ids: [repository.id] });
        const gitTokens =
          forGit.get(repository.id) ?? new GitTokens(issue, this.#server.fetch, requestTimeout);
        forGit.set(repository.id, gitTokens);
        return gitTokens.working(repository).catch(async (error: unknown) => {
          // Under a rate limit the API's own has to do. Only the service's own git ever holds either.
          if (isRateLimit(error)) return (await tokens.current()).value;
          throw error;
        });
      },
      grants: async ({ full_name }) => {
        const found = await this.on(full_name);
        if (typeof found === 'string') throw new ForgeError(found, { kind: 'refused' });
        return { kind: 'app', permissions: found.permissions };
      },
    };
  }

  async #issueToken(installation: number, limits: object): Promise<string> {
    try {
      const path = `/app/installations/${installation}/access_tokens`;
      const { data } = await this.#asApp.transport.request({ method: 'POST', path, body: limits });
      const { token } = understood(z.object({ token: z.string() }), data, 'installation token');
      this.#app.onToken(token);
      return token;
    } catch (error) {
      throw withoutToken(error, this.#app.id);
    }
  }
}

/** The call that wanted the token was never sent, and this failure's status says nothing of that call's subject. */
function withoutToken(error: unknown, app: string): unknown {
  if (!(error instanceof ForgeError) || isRateLimit(error)) return error;
  const fix = answered(error, 401, 403, 404, 422)
    ? ' Check that it is still installed, not suspended and has this key.'
    : '';
  return new ForgeError(`The App ${app} got no token. ${error.message}.${fix}`, { kind: 'refused' }, 401);
}
