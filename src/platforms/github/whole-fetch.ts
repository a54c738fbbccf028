import { LRUCache } from 'lru-cache';
import { Headers, Response } from 'undici';
import type { WebFetch } from '../shared/web-fetch.ts';

interface Kept {
  readonly etag: string;
  readonly body: ArrayBuffer;
  readonly headers: [string, string][];
}

/**
 * A `fetch` that gives only whole answers, since Octokit takes a body that was cut off for an empty success.
 * Reads are conditional unless they say `no-cache`, and a 304 is replayed as the answer that it stands for:
 * callers never see one, so what they failed to store is simply read again.
 */
export function wholeFetch(fetch: WebFetch): WebFetch {
  const cache = new LRUCache<string, Kept>({
    // The rotation is a cycle, so a cache that cannot hold all of it would save nothing.
    max: 20_000,
    maxSize: 64 * 1024 * 1024,
    sizeCalculation: ({ body }) => body.byteLength + 1,
  });

  return async (url, init) => {
    const headers = new Headers(init.headers);
    const conditional = init.method === 'GET' && headers.get('cache-control') !== 'no-cache';
    const kept = conditional ? cache.get(url) : undefined;
    if (kept) headers.set('if-none-match', kept.etag);

    const response = await fetch(url, { ...init, headers });
    const body = await response.arrayBuffer();
    if (kept && response.status === 304) {
      const replayed = new Headers(kept.headers);
      replayed.set('date', response.headers.get('date') ?? '');
      return new Response(kept.body, { headers: replayed });
    }

    const etag = response.headers.get('etag');
    if (conditional && etag && response.status === 200) {
      cache.set(url, { etag, body, headers: [...response.headers] });
    }
    return new Response(body.byteLength > 0 ? body : null, response);
  };
}
