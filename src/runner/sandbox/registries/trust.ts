import { createHash, X509Certificate } from 'node:crypto';
import { existsSync, realpathSync } from 'node:fs';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { rootCertificates } from 'node:tls';
import type { ProcessSpec } from '../sandbox.ts';

/** Debian, Arch and Alpine's, then Fedora's. */
const SYSTEM_BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt'];
const JAVA_STORES = ['/etc/ssl/certs/java/cacerts', '/etc/pki/ca-trust/extracted/java/cacerts'];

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
  { dir, seenAs }: { dir: string; seenAs: string },
  authority: string,
  trusted: Trusted,
  given: ProcessSpec['env'],
): Promise<TrustSettings> {
  await writeFile(join(dir, 'all.pem'), [authority, ...trusted.all, ''].join('\n'));
  await writeFile(join(dir, 'added.pem'), [authority, ...trusted.added, ''].join('\n'));
  const replacing = NPM in given ? [...REPLACING, NPM] : REPLACING;
  const env = Object.fromEntries(replacing.map((name) => [name, join(seenAs, 'all.pem')]));

  // For tools that heed no variable, as Java does not, or that are started without them.
  const mounts = existing(SYSTEM_BUNDLES).flatMap((bundle) => ['--ro-bind', join(dir, 'all.pem'), bundle]);
  const [store] = existing(JAVA_STORES);
  const extended = store && extendJavaStore(await readFile(store), authority);
  if (store && extended) {
    await writeFile(join(dir, 'cacerts'), extended);
    mounts.push('--ro-bind', join(dir, 'cacerts'), store);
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

/** With links resolved, and only within /etc, where the sandbox has them under the same name. */
function existing(files: readonly string[]): string[] {
  const real = files.filter((file) => existsSync(file)).map((file) => realpathSync(file));
  return [...new Set(real)].filter((file) => file.startsWith('/etc/'));
}

/**
 * Adds a trusted certificate to a JKS file: a header that ends in a count, the entries, and a SHA-1 digest that is
 * salted with the customary password. `keytool` would take a second, and may not be installed.
 */
function extendJavaStore(store: Buffer, authority: string): Buffer | undefined {
  if (store.toString('hex', 0, 8) !== 'feedfeed00000002') return undefined;
  const number = (value: number, bytes: number): Buffer =>
    Buffer.from(value.toString(16).padStart(2 * bytes, '0'), 'hex');
  const name = (text: string): Buffer[] => [number(text.length, 2), Buffer.from(text)];
  const { raw } = new X509Certificate(authority);
  const body = Buffer.concat([
    ...[store.subarray(0, 8), number(store.readUInt32BE(8) + 1, 4), store.subarray(12, -20)],
    ...[number(2, 4), ...name('steward-sandbox'), number(Date.now(), 8)],
    ...[...name('X.509'), number(raw.length, 4), raw],
  ]);
  const password = Buffer.from('changeit', 'utf16le').swap16();
  return Buffer.concat([
    body,
    createHash('sha1').update(password).update('Mighty Aphrodite').update(body).digest(),
  ]);
}
