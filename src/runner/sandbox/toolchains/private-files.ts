import { dirname, join } from 'node:path';
import { listDirectory, type HostAccount } from '../host-account.ts';

const IN_THE_HOME = [
  ...['.npmrc', '.yarnrc', '.yarnrc.yml', '.npm', '.netrc', '.pypirc', '.pip', '.condarc', '.mambarc'],
  ...['.config/pip', '.config/uv', '.config/pypoetry', '.config/go', '.cache/pip', '.cache/uv'],
  ...['.m2/settings.xml', '.m2/settings-security.xml', '.m2/repository'],
];

/** Of a prefix such as /usr/local, which is shown whole. */
const IN_A_PREFIX = [
  ...['etc/npmrc', 'pip.conf', 'init.d', 'conf/management/jmxremote.password'],
  ...['.condarc', 'condarc', 'condarc.d', '.mambarc', 'conda-meta/state', 'etc/conda', 'pkgs', 'envs'],
];

/** People export a project's keys in a virtual environment's scripts, and keep copies of Maven's settings beside them. */
export function privateIn(prefix: string): string[] {
  return [
    ...IN_A_PREFIX.map((name) => join(prefix, name)),
    ...listDirectory(join(prefix, 'bin'), /^(pre|post)?(de)?activate(\.\w+)?$/),
    ...listDirectory(join(prefix, 'conf'), /settings/i),
  ];
}

/**
 * The credentials and the caches of private packages that lie beside toolchains. Most are in no directory that is
 * shown, but a container's image keeps them under /usr, and `agent.mounts` may hold any.
 */
export function privateFiles(operator: HostAccount, programs: readonly string[]): string[] {
  const within = (dir: string, names: readonly string[]): string[] => names.map((name) => join(dir, name));
  const prefixes = new Set(['/usr', '/usr/local', ...programs.map((program) => dirname(dirname(program)))]);
  const cargo = operator.place('CARGO_HOME', '.cargo');
  return [
    ...within(operator.home, IN_THE_HOME),
    ...within(cargo, ['credentials', 'credentials.toml', 'config', 'config.toml', 'registry', 'git']),
    ...listDirectory(cargo, /^(credentials|config)/),
    ...within(operator.place('GRADLE_USER_HOME', '.gradle'), ['gradle.properties', 'init.d', 'caches']),
    operator.env.GOMODCACHE || join(operator.place('GOPATH', 'go'), 'pkg/mod'),
    ...[...prefixes].flatMap(privateIn),
    ...listDirectory('/etc', /^java/).map((dir) => join(dir, 'management/jmxremote.password')),
  ];
}
