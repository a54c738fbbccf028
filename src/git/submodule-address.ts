// Whoever can commit to a repository chooses its submodules' addresses, so the host goes only where they could go too.
import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import type { Remote } from '../platforms/forge.ts';
import { loginSettings } from './origin.ts';

export interface SubmoduleSource {
  readonly url: string;
  /** On the forge's own host. */
  readonly isAtForge: boolean;
  /** For git. */
  readonly settings: Readonly<Record<string, string>>;
}

export interface AddressRules {
  readonly isPublic: (address: string) => boolean;
  readonly resolve?: (host: string) => Promise<string[]>;
}

const scpForm = /^(?:[\w.-]+@)?([\w.-]{2,}):(?!\/\/|:)\/?(.+)$/;
const repositoryPath = /^[\w.-]+\/[\w.-]+$/;

const systemResolve = async (host: string): Promise<string[]> =>
  (await lookup(host, { all: true })).map(({ address }) => address);

/** Where to fetch it, or why it is not fetched. `parent` is the address of the repository that names it. */
export async function submoduleSource(
  written: string,
  parent: string,
  remote: Remote,
  { isPublic, resolve = systemResolve }: AddressRules,
): Promise<SubmoduleSource | string> {
  const url = /^\.\.?\//.test(written)
    ? URL.parse(written, `${parent}/`)
    : URL.parse(written.replace(scpForm, 'ssh://$1/$2'));
  if (!url || !['https:', 'http:', 'ssh:', 'git:'].includes(url.protocol) || url.hostname === '')
    return 'its address is no web, ssh or git address';

  const atForge = sourceAtForge(url, remote);
  if (atForge) return atForge;
  // No key is used, so an ssh or git address stands for the same path on the web.
  const web = URL.parse(`https://${url.protocol === 'https:' ? url.host : url.hostname}${url.pathname}`);
  if (!web) return 'its address is no web, ssh or git address';
  const host = web.hostname.replace(/^\[|\]$/g, '');
  const addresses = isIP(host) ? [host] : await resolve(host).catch(() => []);
  if (addresses.length === 0) return 'its host was not found';
  if (!addresses.every(isPublic)) return 'its host is not on the open internet';
  // Git must reach the very addresses that were judged, and no redirect's.
  const pinned = addresses.map((address) => (address.includes(':') ? `[${address}]` : address)).join(',');
  const settings = {
    'http.followRedirects': 'false',
    ...(!isIP(host) && { 'http.curloptResolve': `${host}:${web.port || 443}:${pinned}` }),
  };
  return { url: web.href, isAtForge: false, settings };
}

/** The forge may be inside the operator's network, but the repository's readers reach it. */
function sourceAtForge(url: URL, remote: Remote): SubmoduleSource | undefined {
  const own = URL.parse(remote.url);
  if (!own) return undefined;
  // Gitea may be served below a path, which its ssh addresses lack.
  const root = new URL('..', own);
  const isWeb = url.protocol.startsWith('http');
  if (
    url.hostname !== own.hostname ||
    (isWeb && (url.port !== own.port || !url.pathname.startsWith(root.pathname)))
  )
    return undefined;
  const name = url.pathname.slice(isWeb ? root.pathname.length : 1).replace(/(\.git)?\/?$/, '');
  if (!repositoryPath.test(name)) return undefined;
  const address = `${root.href}${name}.git`;
  const isItself = address.toLowerCase() === remote.url.toLowerCase();
  // A renamed repository redirects, which is harmless without a token.
  const settings = isItself ? loginSettings(remote) : { 'http.followRedirects': 'initial' };
  return { url: address, isAtForge: true, settings };
}
