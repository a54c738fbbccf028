import { type Dispatcher, EnvHttpProxyAgent, fetch, type RequestInit, type Response } from 'undici';
import { SetupError } from '../../domain/setup-error.ts';

export type WebFetch = (url: string, init: RequestInit) => Promise<Response>;

/** A `fetch` that honours HTTPS_PROXY, HTTP_PROXY and NO_PROXY, which Node's own ignores. */
export function openWebFetch(): WebFetch {
  const dispatcher: Dispatcher = new EnvHttpProxyAgent({
    httpProxy: proxyIn('http_proxy'),
    httpsProxy: proxyIn('https_proxy'),
  });
  return (url, init) => fetch(url, { ...init, dispatcher });
}

function proxyIn(name: string): string {
  const value = process.env[name] || process.env[name.toUpperCase()];
  if (!value) return '';
  // Git and curl take a bare host and port too.
  const address = value.includes('://') ? value : `http://${value}`;
  if (/^(https?|socks5?):$/.test(URL.parse(address)?.protocol ?? '')) return address;
  // The value may hold a password, so it is not repeated.
  throw new SetupError(
    'machine',
    `${name.toUpperCase()} is no address that Steward can use. Write it as http://HOST:PORT.`,
  );
}
