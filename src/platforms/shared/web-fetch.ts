import { type Dispatcher, EnvHttpProxyAgent, fetch, type RequestInit, type Response } from 'undici';
import { proxiesIn } from '../../domain/proxies.ts';

export type WebFetch = (url: string, init: RequestInit) => Promise<Response>;

/** It honours HTTPS_PROXY, HTTP_PROXY and NO_PROXY, which Node's own `fetch` ignores. */
export function openDispatcher(): Dispatcher {
  return new EnvHttpProxyAgent(proxiesIn(process.env));
}

export function openWebFetch(): WebFetch {
  const dispatcher = openDispatcher();
  return (url, init) => fetch(url, { ...init, dispatcher });
}
