import pRetry from 'p-retry';
import type { WebFetch } from '../shared/web-fetch.ts';
import { githubGitConventions } from './conventions.ts';
import type { Repository } from './payloads.ts';

// @octokit/auth-app only signs the App's own requests here. It would keep every token for 59 minutes, which is too long
// for git, and wait for a new one only on a 401, though GitHub also answers 404 and 403 while a token spreads. It would
// also ask for tokens past the transport, which keeps to rate limits and tells a refusal from silence.

/** A token lasts an hour. */
const API_TOKEN_USE = 55 * 60_000;
/** Git cannot renew a token halfway, and a permission that was granted meanwhile needs a new token. */
const GIT_TOKEN_USE = 5 * 60_000;
/** How long a new token may take to reach all of GitHub's servers. */
const SPREADING_TIME = 10_000;

/** An installation token. While it is new, GitHub may refuse it for no reason but that. */
export class AppToken {
  readonly value: string;
  readonly #issuedAt = Date.now();
  hasWorked = false;

  constructor(value: string) {
    this.value = value;
  }

  get age(): number {
    return Date.now() - this.#issuedAt;
  }

  /** Tries `use` again for as long as the token is new and `isEarly` holds of the failure. */
  retryWhileNew<T>(use: () => Promise<T>, isEarly: (error: Error) => boolean): Promise<T> {
    return pRetry(use, {
      retries: Infinity,
      minTimeout: 200,
      maxTimeout: 1000,
      shouldRetry: ({ error }) => this.age < SPREADING_TIME && isEarly(error),
    });
  }
}

/** One token for all callers, until it is too old or is discarded. */
export class KeptToken {
  readonly #issue: () => Promise<string>;
  readonly #use: number;
  #kept: AppToken | undefined;
  #issuing: Promise<AppToken> | undefined;

  /** By default it is kept for as long as it lasts, since a new one voids every ETag. */
  constructor(issue: () => Promise<string>, use: number = API_TOKEN_USE) {
    this.#issue = issue;
    this.#use = use;
  }

  current(): Promise<AppToken> {
    if (this.#kept && this.#kept.age < this.#use) return Promise.resolve(this.#kept);
    this.#issuing ??= this.#issue()
      .then((value) => (this.#kept = new AppToken(value)))
      .finally(() => (this.#issuing = undefined));
    return this.#issuing;
  }

  discard(token: AppToken): void {
    if (this.#kept === token) this.#kept = undefined;
  }
}

/** Tokens for git. Each is tried before it is handed out, since git takes a refusal for final. */
export class GitTokens {
  readonly #kept: KeptToken;
  readonly #fetch: WebFetch;
  readonly #timeout: number;

  constructor(issue: () => Promise<string>, fetch: WebFetch, timeout: number) {
    this.#kept = new KeptToken(issue, GIT_TOKEN_USE);
    this.#fetch = fetch;
    this.#timeout = timeout;
  }

  async working(repository: Repository): Promise<string> {
    const kept = await this.#kept.current();
    if (!kept.hasWorked) return this.#onceSpread(kept, repository);
    if (!(await this.#isRefused(kept, repository, 'git-upload-pack'))) return kept.value;
    this.#kept.discard(kept);
    return this.#onceSpread(await this.#kept.current(), repository);
  }

  async #onceSpread(token: AppToken, repository: Repository): Promise<string> {
    const mayPush = async (): Promise<void> => {
      if (await this.#isRefused(token, repository, 'git-receive-pack'))
        throw new Error('Git refuses the token.');
      token.hasWorked = true;
    };
    // If the refusal lasts, git meets it too, and reports GitHub's own words.
    await token.retryWhileNew(mayPush, () => true).catch(() => this.#kept.discard(token));
    return token.value;
  }

  /** Makes git's first request, which changes nothing. */
  async #isRefused({ value }: AppToken, { clone_url }: Repository, service: string): Promise<boolean> {
    const answer = await this.#fetch(`${clone_url}/info/refs?service=${service}`, {
      headers: {
        authorization: `Basic ${btoa(`${githubGitConventions.username}:${value}`)}`,
        'git-protocol': 'version=2',
      },
      redirect: 'manual',
      signal: AbortSignal.timeout(this.#timeout),
    }).catch(() => undefined);
    await answer?.body?.cancel().catch(() => undefined);
    return [401, 403, 404].includes(answer?.status ?? 0);
  }
}
