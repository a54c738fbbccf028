import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import { LRUCache } from 'lru-cache';
import { interceptors, request } from 'undici';
import { openDispatcher } from '../shared/web-fetch.ts';

/** What Octokit passes to its `fetch`. It writes the headers' names in lower case. */
interface FetchOptions {
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: string;
  readonly redirect?: string;
  readonly signal?: AbortSignal;
}

/** All that Octokit reads of a `Response`. */
interface WholeResponse {
  readonly url: string;
  readonly status: number;
  readonly statusText: string;
  readonly headers: ReadonlyMap<string, string>;
  text(): Promise<string>;
  arrayBuffer(): Promise<ArrayBuffer>;
}

interface Kept {
  readonly etag: string;
  readonly bytes: number;
  readonly response: WholeResponse;
}

/**
 * A `fetch` that gives only whole answers, since Octokit takes a body that was cut off for an empty success.
 * Reads are conditional unless they say `no-cache`, and a 304 is replayed as the answer that it stands for:
 * callers never see one, so what they failed to store is simply read again.
 * It does without the standard `fetch`, whose streams cost more than all the rest of a request.
 */
export function wholeFetch(): (url: string, options: FetchOptions) => Promise<WholeResponse> {
  const direct = openDispatcher();
  const following = direct.compose(interceptors.redirect({ maxRedirections: 20 }));
  const cache = new LRUCache<string, Kept>({
    // The rotation is a cycle, so a cache that cannot hold all of it would save nothing.
    max: 20_000,
    maxSize: 64 * 1024 * 1024,
    sizeCalculation: ({ bytes }) => bytes + 1,
  });

  return async (url, { method, headers: asked, body, redirect, signal }) => {
    const conditional = method === 'GET' && asked['cache-control'] !== 'no-cache';
    const kept = conditional ? cache.get(url) : undefined;
    const unlessChanged = kept && { 'if-none-match': kept.etag, 'cache-control': 'no-cache' };
    const answer = await request(url, {
      ...{ method, body, signal },
      headers: { ...asked, ...unlessChanged, 'accept-encoding': 'gzip' },
      dispatcher: redirect === 'follow' ? following : direct,
    });
    const sent = await answer.body.bytes();
    const headers = new Map(Object.entries(answer.headers).map(([name, value]) => [name, String(value)]));
    const { statusCode: status, statusText } = answer;
    if (kept && status === 304) {
      const { response } = kept;
      return { ...response, headers: new Map(response.headers).set('date', headers.get('date') ?? '') };
    }

    const isPacked = sent.length > 0 && headers.get('content-encoding') === 'gzip';
    const bytes = isPacked ? new Uint8Array(await promisify(gunzip)(sent)) : sent;
    const response = { url, status, statusText, headers, ...bodyReaders(bytes) };
    const etag = headers.get('etag');
    if (conditional && etag && status === 200) cache.set(url, { etag, bytes: bytes.length, response });
    return response;
  };
}

const utf8 = new TextDecoder();

function bodyReaders(bytes: Uint8Array): Pick<WholeResponse, 'text' | 'arrayBuffer'> {
  return {
    text: () => Promise.resolve(utf8.decode(bytes)),
    arrayBuffer: () => Promise.resolve(new Uint8Array(bytes).buffer),
  };
}
