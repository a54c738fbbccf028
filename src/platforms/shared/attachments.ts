import type { RequestInit } from 'undici';
import { ForgeError } from './forge-error.ts';
import type { WebFetch } from './web-fetch.ts';

/** How both forges name an upload. */
export const uuid = String.raw`[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}`;

/** A forge may send the reader on to its storage. `fetch` takes no credential along to another host. */
export async function download(
  fetch: WebFetch,
  url: string,
  init: Pick<RequestInit, 'headers' | 'signal'>,
): Promise<AsyncIterable<Uint8Array>> {
  const { ok, status, body } = await fetch(url, init);
  if (ok && body) return body;
  await body?.cancel();
  throw new ForgeError(
    `${new URL(url).host} answered a download with ${status}`,
    { kind: 'refused' },
    status,
  );
}
