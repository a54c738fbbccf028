import { type Dispatcher, EnvHttpProxyAgent, fetch, type RequestInit, type Response } from 'undici';
import { proxiesIn } from '../../domain/proxies.ts';

export type WebFetch = (url: string, init: RequestInit) => Promise<Response>;

/** A `fetch` that honours HTTPS_PROXY, HTTP_PROXY and NO_PROXY, which Node's own ignores. */
export function openWebFetch(): WebFetch {
  const dispatcher: Dispatcher = new EnvHttpProxyAgent(proxiesIn(process.env));
  return (url, init) => fetch(url, { ...init, dispatcher });
}
