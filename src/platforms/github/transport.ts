import { Octokit } from '@octokit/rest';
import { z } from 'zod';
import { answered, errorForSilence, ForgeError } from '../shared/forge-error.ts';
import { openWebFetch } from '../shared/web-fetch.ts';
import type { AppToken, KeptToken } from './app-tokens.ts';
import { errorForAnswer } from './github-error.ts';
import { wholeFetch } from './whole-fetch.ts';

export interface GitHubCall {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number>>;
  readonly body?: object;
  /** A GraphQL query is a POST that writes nothing. */
  readonly isRead?: boolean;
  /** Asks without an ETag. */
  readonly fresh?: boolean;
  /** A media type other than the usual. The cache does not tell them apart, so ask `fresh` too. */
  readonly accept?: string;
  /** For reads only: a redirected POST would arrive as a GET and look like a success. */
  readonly followRedirects?: boolean;
  readonly signal?: AbortSignal;
}

export interface Answer {
  readonly status: number;
  readonly data: unknown;
  readonly headers: AnswerHeaders;
}

interface TransportOptions {
  readonly apiUrl: string;
  readonly requestTimeout: number;
}

/** Asked at each request, since some tokens expire. */
type TokenSource = (() => Promise<string>) | KeptToken;

const refusal = z.object({
  status: z.number(),
  message: z.string(),
  response: z.object({ headers: z.record(z.string(), z.string()) }),
});

/** What the transports of one identity share, however many installations it has. */
export class GitHubServer {
  readonly options: TransportOptions;
  /** For addresses outside the API. It sends no token. */
  readonly fetch = openWebFetch();
  readonly octokit: Octokit;
  /** GitHub's clock at its latest answer, in seconds. */
  now = 0;

  constructor(options: TransportOptions) {
    const quiet = (): void => undefined;
    const log = { debug: quiet, info: quiet, warn: quiet, error: quiet };
    this.options = options;
    this.octokit = new Octokit({
      baseUrl: options.apiUrl.replace(/\/$/, ''),
      userAgent: 'repo-steward',
      log,
      request: { fetch: wholeFetch(), log },
    });
  }
}

/** Makes single requests, and turns every way in which one can fail into a `ForgeError`. */
export class GitHubTransport {
  readonly limit = new GitHubRateLimit();
  /** Searches have a small quota of their own, whose end must hold up nothing else. */
  readonly #searchLimit = new GitHubRateLimit();
  /** Until this second of GitHub's clock, few of the hour's GraphQL points are left. */
  pointsLowUntil = 0;
  readonly server: GitHubServer;
  readonly #tokens: TokenSource;

  constructor(server: GitHubServer, tokens: TokenSource) {
    this.server = server;
    this.#tokens = tokens;
  }

  async request(call: GitHubCall): Promise<Answer> {
    this.limit.check();
    const tokens = this.#tokens;
    if (typeof tokens === 'function') return this.#send(call, await tokens());

    const token = await tokens.current();
    try {
      return await this.#sendAsApp(call, token);
    } catch (error) {
      if (!answered(error, 401)) throw error;
      tokens.discard(token);
      return this.#sendAsApp(call, await tokens.current());
    }
  }

  /** A rejected request stored nothing, so even a write can be repeated. */
  async #sendAsApp(call: GitHubCall, token: AppToken): Promise<Answer> {
    const hadWorked = token.hasWorked;
    const answer = await token.retryWhileNew(
      () => this.#send(call, token.value),
      // GitHub learns of a token first, then of its repositories, and last of its permissions.
      (error) =>
        (!hadWorked && answered(error, 401, 404)) ||
        (answered(error, 403) && /not accessible by integration/i.test(error.message)),
    );
    if (call.path.startsWith('/repos')) token.hasWorked = true;
    return answer;
  }

  async #send(call: GitHubCall, token: string): Promise<Answer> {
    this.limit.check();
    if (isSearch(call)) this.#searchLimit.check();
    if (call.signal?.aborted) throw new ForgeError(`${callName(call)} was called off`, { kind: 'refused' });

    const { requestTimeout } = this.server.options;
    const timeout = new AbortController();
    const timer = setTimeout(() => timeout.abort(new Error(`over ${requestTimeout} ms`)), requestTimeout);
    try {
      const answer = await this.server.octokit.request(`${call.method} ${this.#address(call.path)}`, {
        ...call.query,
        ...(call.body && { data: call.body }),
        headers: {
          authorization: `Bearer ${token}`,
          'x-github-api-version': '2022-11-28',
          ...(call.accept && { accept: call.accept }),
          ...(call.fresh && { 'cache-control': 'no-cache' }),
        },
        request: {
          redirect: call.followRedirects ? 'follow' : 'manual',
          signal: AbortSignal.any([timeout.signal, ...(call.signal ? [call.signal] : [])]),
        },
      });
      this.server.now = Date.parse(answer.headers.date ?? '') / 1000 || this.server.now;
      if (call.method !== 'GET' && !call.isRead) this.limit.passed();
      return answer;
    } catch (error) {
      throw this.#failure(call, error);
    } finally {
      clearTimeout(timer);
    }
  }

  /** An Enterprise Server has GraphQL beside its REST API, not inside it. */
  #address(path: string): string {
    const server = /^(.*\/api)\/v3\/?$/.exec(this.server.options.apiUrl)?.[1];
    return server && path === '/graphql' ? `${server}/graphql` : path;
  }

  #failure(call: GitHubCall, error: unknown): ForgeError {
    const parsed = refusal.safeParse(error);
    if (!parsed.success) return errorForSilence('GitHub', callName(call), error);
    const { status, message, response } = parsed.data;
    const isSearchQuota = isSearch(call) && response.headers['x-ratelimit-remaining'] === '0';
    if (asksToWait(status, response.headers, message))
      return (isSearchQuota ? this.#searchLimit : this.limit).hit(response.headers);
    return errorForAnswer(callName(call), status, message, response.headers);
  }
}

const isSearch = ({ path }: GitHubCall): boolean => path.startsWith('/search/');

function callName(call: GitHubCall): string {
  return `${call.method} ${call.path}`;
}

export type AnswerHeaders = Readonly<Record<string, string | number | undefined>>;

const minute = 60_000;

/** Keeps every request back while GitHub has asked for quiet, since carrying on can get an account banned. */
class GitHubRateLimit {
  #until = 0;
  #strikes = 0;

  check(): void {
    if (performance.now() < this.#until) throw this.#error();
  }

  /** Reads go on working under a limit on writes, so only a write shows that it has lifted. */
  passed(): void {
    this.#strikes = 0;
  }

  /** Starts the wait that an answer asks for. */
  hit(headers: AnswerHeaders): ForgeError {
    const wait = statedWait(headers) ?? Math.min(minute * 2 ** this.#strikes++, 15 * minute);
    this.#until = Math.max(this.#until, performance.now() + wait);
    return this.#error();
  }

  #error(): ForgeError {
    const wait = Math.max(1, Math.ceil(this.#until - performance.now()));
    const message = `GitHub's rate limit is in force for another ${Math.ceil(wait / 1000)} s`;
    return new ForgeError(message, { kind: 'rateLimited', wait });
  }
}

function asksToWait(status: number, headers: AnswerHeaders, message: string): boolean {
  if (status === 422) return /submitted too quickly/i.test(message);
  if (status === 403) return statedWait(headers) !== undefined || /rate limit|abuse/i.test(message);
  return status === 429;
}

function statedWait(headers: AnswerHeaders): number | undefined {
  const retryAfter = Number(headers['retry-after']) * 1000;
  if (retryAfter >= 0) return retryAfter;
  if (headers['x-ratelimit-remaining'] !== '0') return undefined;
  const untilReset = Number(headers['x-ratelimit-reset']) * 1000 - Date.parse(String(headers.date));
  return Number.isNaN(untilReset) ? minute : Math.max(untilReset, 1000);
}
