import { existsSync, lstatSync, readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { isWithin, type Link } from '../file-system.ts';
import { listDirectory } from '../host-account.ts';

/** By directory within a prefix, the entries which show that a toolchain was installed there. */
const SIGNS = {
  '.': /^(conda-meta|pyvenv\.cfg|Cellar)$/,
  lib: /^(node_modules|(python|pypy)\d.*|rustlib|gcc|clang|jvm\.cfg|libjava\.so|tools\.jar|(maven-core|gradle-launcher)-.*)$/,
  pkg: /^tool$/,
  include: /^node$/,
  share: /^cmake-/,
};

/** Never `etc`, where npm and conda keep tokens, nor conda's `pkgs` and `envs`, nor a dot file. */
const PARTS = /^(s?bin|lib(32|64|exec)?|include|share|pyvenv\.cfg|\w+(-\w+)?-linux-\w+)$/;
/** By sign. In any other prefix, such as a project that is its own virtual environment, these names are private. */
const FURTHER_PARTS: readonly (readonly [RegExp, RegExp])[] = [
  [/^conda-meta$/, /^(opt|ssl|compiler_compat|go|boot|conf|jmods|jre|release)$/],
  [/^Cellar$/, /^(opt|Cellar)$/],
  [/^(jvm\.cfg|libjava\.so|tools\.jar|maven-core-.*)$/, /^(boot|conf|jmods|jre|release)$/],
];
const PARTS_OF_GO = /^(bin|lib|src|pkg|api|misc|go\.env|VERSION)$/;
const PARTS_OF_A_PACKAGE = /^(bin|lib|dist|node_modules|package\.json)$/;

/** As many as Linux follows. */
const MAX_LINKS = 40;

/** What of a prefix its programs need. Nothing, unless it is a toolchain's own: a home or a project is not. */
export function installationParts(prefix: string, home: string): string[] {
  if (isWithin(home, prefix) || prefix === join(home, '.local')) return [];
  // Volta and Yarn's own installer unpack a package manager by itself.
  if (listDirectory(join(prefix, 'bin'), /^(yarn\.js|pnpm\.[cm]js|npm-cli\.js)$/).length > 0)
    return listDirectory(prefix, PARTS_OF_A_PACKAGE);
  const signs = Object.entries(SIGNS).flatMap(([dir, names]) => listDirectory(join(prefix, dir), names));
  if (signs.length === 0) return [];
  if (signs.includes(join(prefix, 'pkg/tool'))) return listDirectory(prefix, PARTS_OF_GO);
  const further = FURTHER_PARTS.filter(([sign]) => signs.some((found) => sign.test(basename(found))));
  return [PARTS, ...further.map(([, names]) => names)].flatMap((names) => listDirectory(prefix, names));
}

/** What must be shown for a program to run under this name. */
export function programNeeds(program: string, home: string): { readable: string[]; links: Link[] } {
  const real = realpathSync(program);
  const links = linksOnTheWay(program);
  const ownPackage = /^.*\/node_modules\/(@[^/]+\/)?[^/]+/.exec(real)?.[0];
  const prefixes = [real, ...links.map(({ path }) => path)]
    .filter((file) => basename(dirname(file)) === 'bin')
    .map((file) => dirname(dirname(file)));
  // A script of a virtual environment, as pipx and uv install, runs on a Python that lies elsewhere.
  const pythons = prefixes
    .map((prefix) => join(prefix, 'bin/python'))
    .filter((python) => existsSync(join(python, '../../pyvenv.cfg')) && existsSync(python));
  const all = new Set([...prefixes, ...pythons.map((python) => dirname(dirname(realpathSync(python))))]);
  return {
    readable: [ownPackage ?? real, ...[...all].flatMap((prefix) => installationParts(prefix, home))],
    links: [...links, ...pythons.flatMap(linksOnTheWay)],
  };
}

/** Each link that the system follows to reach a path. A script finds its own files by them, so they stay links. */
export function linksOnTheWay(path: string): Link[] {
  const links: Link[] = [];
  const ahead = path.split(sep);
  let reached: string = sep;
  for (let name = ahead.shift(); name !== undefined && links.length < MAX_LINKS; name = ahead.shift()) {
    const next = resolve(reached, name);
    if (!lstatSync(next, { throwIfNoEntry: false })?.isSymbolicLink()) {
      reached = next;
      continue;
    }
    const target = readlinkSync(next);
    links.push({ path: next, target });
    ahead.unshift(...target.split(sep));
    if (target.startsWith(sep)) reached = sep;
  }
  return links;
}
