import { Octokit } from '@octokit/rest';
import { z } from 'zod';
import { messageOf } from '../../domain/message-of.ts';
import { answered, faultOf, GitHubError } from './github-error.ts';
import { type AnswerHeaders, isRateLimit, RateLimit } from './rate-limit.ts';
import { wholeFetch } from './whole-fetch.ts';

export interface Call {
  readonly method: 'GET' | 'POST' | 'PUT';
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number>>;
  readonly body?: object;
  /** Asks without an ETag. */
  readonly fresh?: boolean;
  /** For reads only: a redirected POST would arrive as a GET and look like a success. */
  readonly followRedirects?: boolean;
  readonly signal?: AbortSignal;
}

export interface Answer {
  readonly status: number;
  readonly data: unknown;
  readonly headers: AnswerHeaders;
}

export interface TransportOptions {
  readonly apiUrl: string;
  readonly requestTimeout: number;
}

export interface Tokens {
  /** Asked for at each request, since some tokens expire. */
  current(): Promise<string>;
  /** Present where a token that GitHub has rejected can be replaced. */
  discard?(token: string): void;
}

const refusal = z.object({
  status: z.number(),
  message: z.string(),
  response: z.object({ headers: z.record(z.string(), z.string()) }),
});

/** Makes single requests, and turns every way in which one can fail into a `GitHubError`. */
export class Transport {
  readonly limit = new RateLimit();
  readonly #options: TransportOptions;
  readonly #tokens: Tokens;
  readonly #octokit: Octokit;

  constructor(options: TransportOptions, tokens: Tokens) {
    const quiet = (): void => undefined;
    const log = { debug: quiet, info: quiet, warn: quiet, error: quiet };
    this.#options = options;
    this.#tokens = tokens;
    this.#octokit = new Octokit({
      baseUrl: options.apiUrl.replace(/\/$/, ''),
      userAgent: 'repo-steward',
      log,
      request: { fetch: wholeFetch(), log },
    });
  }

  async request(call: Call): Promise<Answer> {
    this.limit.check();
    const token = await this.#tokens.current();
    try {
      return await this.#send(call, token);
    } catch (error) {
      if (!answered(error, 401) || !this.#tokens.discard) throw error;
      // A rejected request stored nothing, so even a write can be repeated.
      this.#tokens.discard(token);
      return this.#send(call, await this.#tokens.current());
    }
  }

  async #send(call: Call, token: string): Promise<Answer> {
    if (call.signal?.aborted) throw new GitHubError(`${nameOf(call)} was called off`, { kind: 'refused' });

    const { requestTimeout } = this.#options;
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(new Error(`over ${requestTimeout} ms`)), requestTimeout);
    try {
      const answer = await this.#octokit.request(`${call.method} ${this.#address(call.path)}`, {
        ...call.query,
        ...(call.body && { data: call.body }),
        headers: {
          authorization: `Bearer ${token}`,
          'x-github-api-version': '2022-11-28',
          ...(call.fresh && { 'cache-control': 'no-cache' }),
        },
        request: {
          redirect: call.followRedirects ? 'follow' : 'manual',
          signal: AbortSignal.any([timeout.signal, ...(call.signal ? [call.signal] : [])]),
        },
      });
      if (call.method !== 'GET') this.limit.passed();
      return answer;
    } catch (error) {
      throw this.#failure(call, error);
    } finally {
      clearTimeout(timer);
    }
  }

  /** An Enterprise Server has GraphQL beside its REST API, not inside it. */
  #address(path: string): string {
    const server = /^(.*\/api)\/v3\/?$/.exec(this.#options.apiUrl)?.[1];
    return server && path === '/graphql' ? `${server}/graphql` : path;
  }

  #failure(call: Call, error: unknown): GitHubError {
    const parsed = refusal.safeParse(error);
    if (!parsed.success) {
      const reason = messageOf(error);
      const kind = neverConnected(error) ? 'refused' : 'unclear';
      return new GitHubError(`GitHub did not answer ${nameOf(call)} (${reason})`, { kind });
    }
    const { status, message, response } = parsed.data;
    if (isRateLimit(status, response.headers, message)) return this.limit.hit(response.headers);
    const said = `GitHub answered ${nameOf(call)} with ${status}: ${message.slice(0, 500)}`;
    return new GitHubError(said, faultOf(status, message), status);
  }
}

function nameOf(call: Call): string {
  return `${call.method} ${call.path}`;
}

const connectFailures = ['ECONNREFUSED', 'ENOTFOUND', 'EAI_AGAIN', 'UND_ERR_CONNECT_TIMEOUT'];

function neverConnected(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return ('code' in error && connectFailures.includes(String(error.code))) || neverConnected(error.cause);
}
