import { existsSync, realpathSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import type { ProcessSpec } from '../sandbox.ts';
import { javaStoreWith } from './java-store.ts';

/** Debian, Arch and Alpine's, then Fedora's. */
const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt'];

/** Each names a file that takes the place of a tool's own authorities. Go, uv, Ruby and OpenSSL read the first. */
const REPLACING = [
  ...['SSL_CERT_FILE', 'REQUESTS_CA_BUNDLE', 'PIP_CERT', 'CURL_CA_BUNDLE'],
  ...['CARGO_HTTP_CAINFO', 'GIT_SSL_CAINFO'],
];
/** Node, and so npm, pnpm and yarn, add this file's to their own, unless npm's `cafile` is set. */
const ADDING = 'NODE_EXTRA_CA_CERTS';
const NPM = 'npm_config_cafile';

/** Certificates as PEM. */
export interface Trusted {
  readonly all: readonly string[];
  /** Those of them that the operator added to the system's. */
  readonly added: readonly string[];
}

/** What makes a sandbox's tools trust one more authority. */
export interface TrustSettings {
  readonly env: Readonly<Record<string, string>>;
  /** Arguments for bubblewrap. */
  readonly mounts: readonly string[];
}

/** The authorities of the system, and those that the operator gave to Steward or to the tools in a sandbox. */
export async function readTrusted(env: ProcessSpec['env']): Promise<Trusted> {
  const named = [...REPLACING, ADDING, NPM].flatMap((name) =>
    [env[name] ?? [], process.env[name] ?? []].flat(),
  );
  const [system, given] = await Promise.all([readCertificates(SYSTEM_BUNDLES), readCertificates(named)]);
  const usual = new Set(system.length > 0 ? system : rootCertificates);
  // Node reads these at each start, so those that it has anyway are left out where they can be told.
  const own = await readCertificates([env[ADDING], env[NPM]].filter((file) => file !== undefined));
  return {
    all: [...new Set([...usual, ...given])],
    added: [...new Set([...own, ...given.filter((certificate) => !usual.has(certificate))])],
  };
}

/** Writes into `dir`, which the sandbox sees as `seenAs`. */
export async function writeTrust(
  { dir, seenAs, javaStores }: { dir: string; seenAs: string; javaStores: readonly string[] },
  authority: string,
  trusted: Trusted,
  given: ProcessSpec['env'],
): Promise<TrustSettings> {
  await writeFile(join(dir, 'all.pem'), [authority, ...trusted.all, ''].join('\n'));
  await writeFile(join(dir, 'added.pem'), [authority, ...trusted.added, ''].join('\n'));
  const replacing = NPM in given ? [...REPLACING, NPM] : REPLACING;
  const env = Object.fromEntries(replacing.map((name) => [name, join(seenAs, 'all.pem')]));

  // For tools that heed no variable, as Java does not, or that are started without them.
  const mounts = existing(SYSTEM_BUNDLES)
    .filter((bundle) => bundle.startsWith('/etc/'))
    .flatMap((bundle) => ['--ro-bind', join(dir, 'all.pem'), bundle]);
  for (const [index, store] of existing(javaStores).entries()) {
    const copy = join(dir, `cacerts-${index}`);
    await writeFile(copy, javaStoreWith(await readFile(store), authority, trusted.all));
    mounts.push('--ro-bind', copy, store);
  }
  return { env: { ...env, [ADDING]: join(seenAs, 'added.pem') }, mounts };
}

/** Takes only certificates, since such a file may hold a key too. */
async function readCertificates(files: readonly string[]): Promise<string[]> {
  const texts = await Promise.all([...new Set(files)].map((file) => readFile(file, 'utf8').catch(() => '')));
  return texts.flatMap(
    (text) => text.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [],
  );
}

/** With links resolved, as the sandbox has them. */
function existing(files: readonly string[]): string[] {
  return [...new Set(files.filter((file) => existsSync(file)).map((file) => realpathSync(file)))];
}
