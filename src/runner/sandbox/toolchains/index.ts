import { existsSync, realpathSync } from 'node:fs';
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path';
import { isInSystem, isWithin, type Link } from '../file-system.ts';
import { listDirectory, type HostAccount } from '../host-account.ts';
import { SYSTEM_PATH } from '../own-programs.ts';
import { linksOnTheWay, programNeeds } from './installation.ts';
import { findManagers, withoutShims } from './managers.ts';
import { privateFiles } from './private-files.ts';
import { PROGRAMS, TOOLCHAIN_VARIABLES } from './programs.ts';

/** What lets a build use the toolchains of the operator's shell. */
export interface Toolchains {
  readonly readable: readonly string[];
  readonly links: readonly Link[];
  readonly hidden: readonly string[];
  /** With PATH. */
  readonly env: Readonly<Record<string, string>>;
  /** Each JDK's list of certificate authorities, with links resolved. */
  readonly javaStores: readonly string[];
}

const DEFAULTS = {
  // These would otherwise name an environment for the clone's path, which `prepare` and the worker spell differently.
  POETRY_VIRTUALENVS_IN_PROJECT: 'true',
  PIPENV_VENV_IN_PROJECT: '1',
  // The home and the clone are separate mounts, and uv warns at each install that it cannot link across them.
  UV_LINK_MODE: 'copy',
};

/** Distributions keep these parts of Java, Maven and Python in /etc. Maven's `settings.xml` is not among them. */
const inEtc = (): string[] => [
  ...listDirectory('/etc', /^(java|python3)/),
  ...['/etc/maven/m2.conf', '/etc/maven/logging', '/etc/m2.conf'],
];

/** `mounts` are the operator's own. Without a sandbox they are `/`, so that all of PATH stays. */
export async function findToolchains(operator: HostAccount, mounts: readonly string[]): Promise<Toolchains> {
  const path = await searchPath(operator);
  const managers = findManagers(operator, path);
  const { JAVA_HOME, GOROOT } = operator.env;
  const homes = [JAVA_HOME, GOROOT].flatMap((home) => (home && isAbsolute(home) ? join(home, 'bin') : []));
  const programs = [...path, ...homes].flatMap((dir) => existing(PROGRAMS.map((name) => join(dir, name))));
  const real = programs.map((program) => realpathSync(program));
  // A snap cannot start within another sandbox.
  const usable = programs.filter((program) => !program.startsWith('/snap/'));
  const needs = usable.map((program) => programNeeds(program, realPathOr(operator.home)));
  const managed = existing(managers.flatMap(({ readable }) => readable));

  const shown = [...needs.flatMap(({ readable }) => readable), ...managed, ...inEtc()];
  const readable = [...new Set(existing(shown).map((place) => realpathSync(place)))];
  const links = [...needs.flatMap((need) => need.links), ...managed.flatMap(linksOnTheWay)];
  const isUseful = (dir: string): boolean =>
    usable.some((program) => dirname(program) === dir) ||
    isInSystem(dir) ||
    [...managed, ...mounts].some((place) => isWithin(dir, place));
  const hidden = [
    ...privateFiles(operator, [...programs, ...real]),
    ...managers.flatMap((manager) => manager.hidden),
  ];
  const chosen = Object.entries(operator.env).flatMap(([name, value]) =>
    value && TOOLCHAIN_VARIABLES.test(name) ? [[name, value] as const] : [],
  );
  return {
    // The chosen one of conda's environments may lie under /usr, among the hidden ones.
    readable: readable.filter((place) => !isInSystem(place) || hidden.some((dir) => isWithin(place, dir))),
    links: [...new Map(links.map((link) => [link.path, link])).values()],
    // What the operator has mounted by name is meant to be seen. What is missing now may come with a later login.
    hidden: hidden.filter((place) => !mounts.some((mount) => isWithin(mount, place))),
    env: {
      ...DEFAULTS,
      ...Object.fromEntries([...chosen, ...managers.flatMap(({ env }) => Object.entries(env))]),
      PATH: path.filter(isUseful).join(delimiter),
    },
    javaStores: javaStores(real),
  };
}

/** The operator's PATH, then the system's. Steward's own Node comes before a system's that is only there by default. */
async function searchPath(operator: HostAccount): Promise<string[]> {
  const given = (operator.env.PATH ?? '')
    .split(delimiter)
    // `npm run` and `npx` add the programs of whatever project Steward was started in.
    .filter((dir) => isAbsolute(dir) && !dir.includes('/node_modules/'))
    .map((dir) => resolve(dir));
  const path = [
    ...(await Promise.all(given.map((dir) => withoutShims(dir, operator)))).flat(),
    ...SYSTEM_PATH,
  ];
  const node = dirname(process.execPath);
  const firstOfSystem = path.findIndex((dir) => SYSTEM_PATH.includes(dir));
  return [...new Set(path.includes(node) ? path : path.toSpliced(firstOfSystem, 0, node))];
}

function javaStores(programs: readonly string[]): string[] {
  const found = programs.filter((program) => program.endsWith('/bin/java'));
  const jdks = [...listDirectory('/usr/lib/jvm'), ...found.map((java) => dirname(dirname(java)))];
  const stores = jdks.flatMap((jdk) => ['lib', 'jre/lib'].map((lib) => join(jdk, lib, 'security/cacerts')));
  return [...new Set(existing(stores).map((store) => realpathSync(store)))];
}

function existing(paths: readonly string[]): string[] {
  return paths.filter((path) => existsSync(path));
}

function realPathOr(path: string): string {
  return existsSync(path) ? realpathSync(path) : path;
}
