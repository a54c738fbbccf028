import type { Response } from 'undici';
import { z } from 'zod';
import { parseJson } from '../../domain/parse-json.ts';
import type { AccountOptions, Reading } from '../shared/connection.ts';
import { errorForSilence, ForgeError, redirects, understoodFrom } from '../shared/forge-error.ts';
import { openWebFetch } from '../shared/web-fetch.ts';
import { type WriteCall, WriteLane } from '../shared/write-lane.ts';
import type { SourceFault } from '../source-error.ts';
import { giteaIds } from './conventions.ts';
import { GiteaSchemas } from './schemas.ts';

export interface GiteaApiOptions extends Pick<AccountOptions, 'writeInterval' | 'requestTimeout'> {
  /** Where Gitea's pages are, with no closing slash. */
  readonly url: string;
  readonly token: string;
}

export interface GiteaCall extends Reading {
  readonly method: 'GET' | WriteCall['method'];
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number>>;
  readonly body?: object;
}

export interface GiteaAnswer {
  readonly data: unknown;
  /** Of a list: how many items all its pages hold. */
  readonly total: number;
}

export const understood = understoodFrom('Gitea');

export class GiteaRedirect extends ForgeError {
  readonly location: string;

  constructor(message: string, status: number, location: string) {
    super(message, { kind: 'refused' }, status);
    this.location = location;
  }
}

export type ListReading = Pick<GiteaCall, 'query' | 'signal' | 'checksName'>;

/** A server may allow fewer. */
export const pageSize = 50;

export const anyList = z
  .array(z.unknown())
  .nullable()
  .transform((items) => items ?? []);

const refusal = z.object({ message: z.string() });
const longestWait = 15 * 60_000;

/** One token's requests and its paced lane, whichever repositories they are about. */
export class GiteaApi {
  readonly url: string;
  readonly token: string;
  readonly lane: WriteLane;
  readonly schemas = new GiteaSchemas(giteaIds);
  readonly #timeout: number;
  readonly #fetch = openWebFetch();
  #serverTime = 0;
  #quietUntil = 0;

  constructor({ url, token, writeInterval, requestTimeout }: GiteaApiOptions) {
    this.url = url;
    this.token = token;
    this.lane = new WriteLane(writeInterval, () => this.#checkLimit());
    this.#timeout = requestTimeout;
  }

  /** Gitea's clock at its latest answer, in seconds. */
  get now(): number {
    return this.#serverTime;
  }

  /** Turns every way in which a request can fail into a `ForgeError`. A redirect is one of them. */
  async request(call: GiteaCall): Promise<GiteaAnswer> {
    const name = `${call.method} ${call.path}`;
    this.#checkLimit();
    if (call.signal?.aborted) throw new ForgeError(`${name} was called off`, { kind: 'refused' });
    const deadline = AbortSignal.timeout(this.#timeout);
    const signal = AbortSignal.any([deadline, ...(call.signal ? [call.signal] : [])]);
    const [{ ok, status, headers }, body] = await this.open({ ...call, signal })
      .then(async (response) => [response, await response.text()] as const)
      .catch((error: unknown) => Promise.reject(errorForSilence('Gitea', name, error)));

    this.#serverTime = Date.parse(headers.get('date') ?? '') / 1000 || this.#serverTime;
    // Some successes have no body, and a proxy's page is no JSON.
    const data = parseJson(body);
    if (ok) return { data, total: Number(headers.get('x-total-count') ?? Infinity) };
    // Gitea has no rate limit of its own, but a proxy in front of it may. Some refuse with 403, and say how long to wait.
    if (status === 429 || (status === 403 && headers.has('retry-after'))) {
      const wait = Number(headers.get('retry-after')) * 1000 || 60_000;
      this.#quietUntil = performance.now() + Math.min(wait, longestWait);
      this.#checkLimit();
    }
    const words = refusal.safeParse(data).data?.message.slice(0, 500) ?? '';
    const message = `Gitea answered ${name} with ${status}${words && `: ${words}`}`;
    if (redirects.includes(status)) throw new GiteaRedirect(message, status, headers.get('location') ?? '');
    throw new ForgeError(message, faultFor(status, words), status);
  }

  /** The answer as it arrives, for what is too long to hold. */
  open({ method, path, query = {}, body, signal }: GiteaCall): Promise<Response> {
    const search = new URLSearchParams(
      Object.entries(query).map(([key, value]): [string, string] => [key, String(value)]),
    );
    return this.#fetch(`${this.url}/api/v1${path}?${search.toString()}`, {
      method,
      headers: {
        authorization: `token ${this.token}`,
        'content-type': 'application/json',
        'user-agent': 'repo-steward',
      },
      body: body && JSON.stringify(body),
      // A redirected POST would arrive as a GET and look like a success.
      redirect: 'manual',
      signal,
    });
  }

  /** Outside the API, where Gitea takes no token. */
  openPage(path: string, signal: AbortSignal): Promise<Response> {
    return this.#fetch(this.url + path, { redirect: 'manual', signal });
  }

  #checkLimit(): void {
    const wait = Math.ceil(this.#quietUntil - performance.now());
    if (wait <= 0) return;
    const message = `Gitea's rate limit is in force for another ${Math.ceil(wait / 1000)} s`;
    throw new ForgeError(message, { kind: 'rateLimited', wait });
  }
}

export async function listPages(
  request: (call: GiteaCall) => Promise<GiteaAnswer>,
  path: string,
  reading: ListReading,
): Promise<unknown[]> {
  const all: unknown[] = [];
  for (let page = 1; ; page++) {
    const query = { ...reading.query, limit: pageSize, page };
    const { data, total } = await request({ method: 'GET', path, ...reading, query });
    const items = understood(anyList, data, `list of ${path}`);
    all.push(...items);
    if (items.length === 0 || all.length >= total) return all;
  }
}

/** A 404 may only be lost access. */
function faultFor(status: number, words: string): SourceFault {
  if (status >= 500 || status === 408) return { kind: 'unclear' };
  const isGone = [410, 413, 422].includes(status) || (status === 403 && /\b(b?locked)\b/i.test(words));
  return { kind: isGone ? 'gone' : 'refused' };
}
