import { existsSync, lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { join, relative, resolve, sep } from 'node:path';

/** What a sandbox sees of the host's files. */
export interface FileSystemView {
  readonly readable: readonly string[];
  readonly writable: readonly string[];
  readonly hidden: readonly string[];
  /** Each is made unless a mount shows it already. */
  readonly links: readonly Link[];
}

export interface Link {
  readonly path: string;
  readonly target: string;
}

/** What a hidden file reads as. Maven stops at settings that are empty. */
export interface BlankFiles {
  readonly plain: string;
  readonly xml: string;
}

interface Mount {
  readonly mode: 'readable' | 'writable' | 'hidden';
  /** Its name inside. */
  readonly path: string;
  /** The same on the host, with links resolved. */
  readonly source: string;
}

const TOP_LEVEL = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/nix/store'];

/** Not all of /etc, which holds keys, registry tokens and agents' managed settings. */
const FROM_ETC = [
  ...['alternatives', 'ld.so.cache', 'ld.so.conf', 'ld.so.conf.d', 'localtime', 'os-release', 'fonts'],
  ...['protocols', 'services', 'mime.types', 'ssl/certs', 'ssl/cert.pem', 'ssl/openssl.cnf'],
  ...['ca-certificates', 'pki/ca-trust', 'pki/tls/certs', 'crypto-policies'],
].map((name) => join('/etc', name));

/** The arguments that make bubblewrap show the system and this view, and nothing else. */
export function mountArguments(view: FileSystemView, blanks: BlankFiles): string[] {
  const system = TOP_LEVEL.filter((path) => existsSync(path));
  const links = system.filter((path) => lstatSync(path).isSymbolicLink());
  const readable = [...system.filter((path) => !links.includes(path)), ...FROM_ETC, ...view.readable]
    .filter((path) => existsSync(path))
    .map((path) => mount('readable', path));
  const writable = view.writable.map((path) => mount('writable', path));
  for (const inner of [...readable, ...writable]) refusePlantedLink(inner, writable);

  // A link may be reached through a directory that is mounted already, so what it leads to is shown too.
  const shown = [...readable, ...readable.map(({ source }) => mount('readable', source)), ...writable].filter(
    ({ path }) => !links.some((link) => isWithin(path, link)),
  );
  const mounts = orderMounts([...shown, ...masks(view.hidden, shown)]);
  const hiddenDirectories = mounts.filter(
    ({ mode, source }) => mode === 'hidden' && statSync(source).isDirectory(),
  );
  const unseen = view.links.filter(
    (link) =>
      !isInSystem(link.path) &&
      !mounts.some(({ path }) => isWithin(link.path, path) || isWithin(path, link.path)),
  );
  return [
    ...['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
    ...links.flatMap((link) => ['--symlink', readlinkSync(link), link]),
    ...mounts.flatMap((entry) =>
      hiddenDirectories.includes(entry) ? ['--tmpfs', entry.path] : bind(entry, blanks),
    ),
    ...unseen.flatMap(({ path, target }) => ['--symlink', target, path]),
    ...hiddenDirectories.flatMap(({ path }) => ['--remount-ro', path]),
  ];
}

/** Both are absolute, with no `..` in them. */
export function isWithin(path: string, ancestor: string): boolean {
  return path === ancestor || path.startsWith(ancestor.endsWith(sep) ? ancestor : ancestor + sep);
}

/** Every sandbox shows such a path. */
export function isInSystem(path: string): boolean {
  return TOP_LEVEL.some((top) => isWithin(path, top));
}

function mount(mode: Mount['mode'], path: string): Mount {
  return { mode, path: resolve(path), source: realpathSync(path) };
}

/** Not /dev/null, which cannot be opened on such a mount: yarn stops at a hidden npmrc that it cannot read. */
function bind({ mode, path, source }: Mount, blanks: BlankFiles): string[] {
  const blank = path.endsWith('.xml') ? blanks.xml : blanks.plain;
  return [mode === 'writable' ? '--bind' : '--ro-bind', mode === 'hidden' ? blank : source, path];
}

/** Covers each hidden path under every name by which a mount would show it. */
function masks(hidden: readonly string[], shown: readonly Mount[]): Mount[] {
  const sources = hidden.filter((path) => existsSync(path)).map((path) => realpathSync(path));
  return sources.flatMap((source) =>
    shown
      .filter((over) => isWithin(source, over.source))
      .map((over): Mount => ({
        mode: 'hidden',
        source,
        path: join(over.path, relative(over.source, source)),
      })),
  );
}

/** Outermost first, without those that would change nothing. At one path the later mount wins. */
function orderMounts(mounts: readonly Mount[]): Mount[] {
  const layers: Mount[] = [];
  for (const next of mounts.toSorted((a, b) => a.path.length - b.path.length)) {
    const beneath = layers.findLast(({ path }) => isWithin(next.path, path));
    if (beneath?.mode !== next.mode) layers.push(next);
  }
  return layers;
}

/** The host resolves a mount's source, so a link that an earlier process left there could lead anywhere. */
function refusePlantedLink(inner: Mount, writable: readonly Mount[]): void {
  for (const outer of writable.filter(({ path }) => isWithin(inner.path, path))) {
    if (inner.source !== join(outer.source, relative(outer.path, inner.path))) {
      throw new Error(`${inner.path} was replaced by a link, so it is not mounted. Remove the link.`);
    }
  }
}
