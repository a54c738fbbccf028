import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import { unescape } from 'node:querystring';
import { fileURLToPath } from 'node:url';
import { isWithin } from '../file-system.ts';
import type { HostAccount } from '../host-account.ts';
import type { RegistryLogin } from '../sandbox.ts';
import { isPublicRegistry } from './public.ts';
import { hasTokenInPath } from './token-in-path.ts';

/** An index's files lie beside it, not below it. */
const INDEX_DIRECTORY = /\/(\+?simple|index)\/?$/;

/** Collects what the operator's package managers are set to use. */
export class Grants {
  readonly operator: HostAccount;
  readonly registries = new Set<string>();
  readonly readable = new Set<string>();
  readonly logins: RegistryLogin[] = [];
  readonly env: Record<string, string> = {};
  /** By their path in a ticket's home. */
  readonly homeFiles: Record<string, string> = {};
  readonly warnings: string[] = [];

  constructor(operator: HostAccount) {
    this.operator = operator;
  }

  /** Opens an address or a path for reading, and gives it back without any login. Gives nothing for anything else. */
  allow(place: string, authorization?: string): string | undefined {
    const url = URL.parse(place);
    if (isAbsolute(place) || (url?.protocol === 'file:' && url.host === ''))
      return this.#show(url ? fileURLToPath(url) : place) ? place : undefined;
    if (url?.protocol !== 'http:' && url?.protocol !== 'https:') return undefined;
    if (hasTokenInPath(place)) {
      this.warnings.push(
        `The address of the mirror at ${url.host} seems to have a token in its path, so the sandbox does without it. Give the token as a password or in the tool's own login. If it is no secret, set the address in workspace.env and add the host to agent.hosts.`,
      );
      return undefined;
    }
    const address = url.origin + url.pathname;
    this.registries.add(address);
    const written =
      url.username || url.password ? basic(unescape(url.username), unescape(url.password)) : undefined;
    const login = written ?? authorization;
    // On a public registry the operator's login would open their account, and no public package needs it.
    if (login && !isPublicRegistry(address)) {
      this.logins.push({
        url: url.origin + url.pathname.replace(INDEX_DIRECTORY, '/'),
        authorization: login,
      });
    }
    return address;
  }

  /** The same for tools that look their logins up in `.netrc`. */
  allowWithNetrc(place: string): string | undefined {
    const entries = this.read(this.operator.place('NETRC', '.netrc'), parseNetrc);
    return this.allow(place, entries?.get(URL.parse(place)?.hostname ?? ''));
  }

  /** A file of authorities may hold their key too. It is then not shown: the sandbox gets its certificates in a bundle. */
  allowCertificates(path: string): string | undefined {
    const isFile = existsSync(path) && statSync(path).isFile();
    return isFile && this.read(path, (text) => text.includes('PRIVATE KEY')) ? path : this.allow(path);
  }

  allowAll(addresses: readonly string[]): void {
    for (const address of addresses) this.allow(address);
  }

  set(variable: string, values: readonly (string | undefined)[]): void {
    const value = values.filter(Boolean).join(' ');
    if (value) this.env[variable] = value;
  }

  /** Gives nothing for a file that is missing or faulty. */
  read<T>(file: string, parse: (text: string) => T): T | undefined {
    try {
      return parse(readFileSync(file, 'utf8').replace(/^\uFEFF/, ''));
    } catch (error) {
      // A parser's message would quote the file, with any password in it.
      const isMissing =
        error instanceof Error && 'code' in error && /^ENO(ENT|TDIR)$/.test(String(error.code));
      if (!isMissing)
        this.warnings.push(`${file} cannot be read, so the sandbox does without it. Correct it.`);
      return undefined;
    }
  }

  /** A variable that is not set turns Maven's `file://${env.NAME}` into the root. */
  #show(path: string): boolean {
    const real = (place: string): string => (existsSync(place) ? realpathSync(place) : resolve(place));
    if ([this.operator.home, '/tmp'].some((place) => isWithin(real(place), real(path)))) {
      this.warnings.push(
        `A package manager's settings name ${path}, which holds much more than packages, so the sandbox does without it. Name a directory of their own, and check that any variable in that setting is set.`,
      );
      return false;
    }
    this.readable.add(path);
    return true;
  }
}

export function basic(user: string, password: string): string {
  return `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
}

/** Logins by host. The `default` entry is for any host, and so is lent to none. */
function parseNetrc(text: string): Map<string, string> {
  const logins = new Map<string, string>();
  const words = (text.replace(/^\s*#.*/gm, '').match(/"[^"]*"|\S+/g) ?? []).values();
  let entry = new Map<string, string>();
  for (const word of words) {
    if (word === 'machine' || word === 'default') entry = new Map();
    if (!/^(machine|login|password|account)$/.test(word)) continue;
    entry.set(word, (words.next().value ?? '').replace(/^"(.*)"$/, '$1'));
    const [machine, login, password] = ['machine', 'login', 'password'].map((key) => entry.get(key));
    if (machine && login && password) logins.set(machine, basic(login, password));
  }
  return logins;
}
