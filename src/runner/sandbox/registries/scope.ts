import { unescape } from 'node:querystring';
import type { RegistryLogin } from '../sandbox.ts';
import { ORIGINS_FOR_EVERYONE } from './public.ts';

/** A server may resolve these to a path outside the one that was checked. */
const CLIMBS = /(\.|%2e){2}(?![\w-])|\\|%5c|%25|;/i;

/** Where npm's registries tell of the account, or give out its tokens. Audits are the only other use of `-/`. */
const OF_THE_ACCOUNT = /^(\/\.)*\/(-\/(?!npm\/v1\/security\/)|auth\/(?!-\/)[^/]+\/?$)/i;

export function isForEveryone(origin: string): boolean {
  return ORIGINS_FOR_EVERYONE.includes(origin);
}

/** `target` is a request's path and query, as the client wrote them. */
export function isPlainlyBelow(target: string, directory: string): boolean {
  const [path = ''] = target.split('?');
  return `${path}/`.startsWith(directory.replace(/\/?$/, '/')) && !CLIMBS.test(path);
}

/** The login of the innermost registry that a request is for. */
export function loginFor(
  logins: readonly RegistryLogin[],
  origin: string,
  target: string,
): string | undefined {
  const [nearest] = logins
    .map(({ url, authorization }) => ({ url: new URL(url), authorization }))
    .filter(({ url }) => url.origin === origin && isPlainlyBelow(target, url.pathname))
    .sort((a, b) => b.url.pathname.length - a.url.pathname.length);
  if (!nearest) return undefined;
  const within = unescape(target.replace(/\?.*/s, '').slice(nearest.url.pathname.replace(/\/$/, '').length));
  return OF_THE_ACCOUNT.test(within.replace(/\/+/g, '/')) ? undefined : nearest.authorization;
}
