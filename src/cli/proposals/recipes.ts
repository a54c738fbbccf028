// The usual way to build and test each kind of project. Nothing of a repository's text goes into a command.
import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import type { ProposedCommands } from '../../config/starter.ts';
import type { RepositoryFiles } from '../../git/shallow-files.ts';

interface Project extends RepositoryFiles {
  has(...paths: string[]): boolean;
}

type Recipe = (project: Project) => Promise<ProposedCommands | undefined> | ProposedCommands | undefined;

/** Gives nothing for a repository with no known manifest at its root, or whose `.steward.yaml` has a say. */
export async function proposeCommands(files: RepositoryFiles): Promise<ProposedCommands | undefined> {
  const known = new Set(files.paths);
  const project: Project = {
    paths: files.paths,
    has: (...paths) => paths.some((path) => known.has(path)),
    read: async (path) => (await files.read(path)).replace(/^\uFEFF/, ''),
  };
  if (/^workspace *:/m.test(await project.read('.steward.yaml'))) return undefined;
  const found: ProposedCommands[] = [];
  for (const recipe of [node, python, rust, go, java] satisfies Recipe[]) {
    const commands = await recipe(project);
    if (commands) found.push(commands);
  }
  // Many projects of other kinds have a Makefile too, and many in C have a package.json only for their tools.
  const native = found.some(({ check }) => check) ? undefined : await c(project);
  if (native) found.push(native);
  const joined = (key: keyof ProposedCommands): string | undefined =>
    found.flatMap((commands) => commands[key] ?? []).join(' && ') || undefined;
  return found.length > 0 ? { prepare: joined('prepare'), check: joined('check') } : undefined;
}

/** A manifest that cannot be read says no more than an empty one. */
function leniently<T>(schema: z.ZodType<T>, parse: () => unknown): T {
  try {
    return schema.parse(parse());
  } catch {
    return schema.parse({});
  }
}

const packageJson = z.object({
  packageManager: z.string().default(''),
  scripts: z.record(z.string(), z.string()).default({}),
});

async function node(project: Project): Promise<ProposedCommands | undefined> {
  if (!project.has('package.json')) return undefined;
  const text = await project.read('package.json');
  const { packageManager, scripts } = leniently(packageJson, () => JSON.parse(text));
  const [manager, prepare] = nodeInstaller(project, packageManager);
  const { test = '', pretest = '', build } = scripts;
  // What `npm init` writes.
  if (!test || test.includes('no test specified')) return { prepare };
  const mustBuild = build !== undefined && !/\bbuild\b/.test(`${pretest} ${test}`);
  // Create React App's tests otherwise wait for changes.
  const once = test.includes('react-scripts') ? 'CI=true ' : '';
  const run = manager === 'bun' ? 'bun run test' : `${manager} test`;
  return { prepare, check: `${mustBuild ? `${manager} run build && ` : ''}${once}${run}` };
}

function nodeInstaller(project: Project, declared: string): [manager: string, install: string] {
  const locks = {
    npm: project.has('package-lock.json', 'npm-shrinkwrap.json'),
    pnpm: project.has('pnpm-lock.yaml'),
    yarn: project.has('yarn.lock'),
    bun: project.has('bun.lock', 'bun.lockb'),
  };
  const managers = ['pnpm', 'yarn', 'bun', 'npm'] as const;
  const manager =
    managers.find((name) => declared.startsWith(`${name}@`)) ?? managers.find((name) => locks[name]) ?? 'npm';
  if (!locks[manager]) return [manager, `${manager} install`];
  if (manager === 'npm') return [manager, 'npm ci'];
  const isNewYarn = manager === 'yarn' && (project.has('.yarnrc.yml') || /^yarn@(?!1\.)/.test(declared));
  return [manager, `${manager} install ${isNewYarn ? '--immutable' : '--frozen-lockfile'}`];
}

const named = z.record(z.string(), z.unknown());
const pyproject = z.object({
  project: z.object({ 'optional-dependencies': named.default({}) }).optional(),
  'build-system': named.optional(),
  'dependency-groups': named.default({}),
});

/** Best first. */
const FOR_TESTS = ['test', 'tests', 'testing', 'dev'];
const REQUIREMENTS = FOR_TESTS.flatMap((name) => [
  `requirements-${name}.txt`,
  `requirements_${name}.txt`,
  `${name}-requirements.txt`,
  `requirements/${name}.txt`,
  `${name}/requirements.txt`,
]);

async function python(project: Project): Promise<ProposedCommands | undefined> {
  if (!project.has('pyproject.toml', 'setup.py', 'requirements.txt', 'Pipfile.lock')) return undefined;
  const hasTests = project.paths.some((path) => /(^|\/)(test_[^/]*|[^/]*_test)\.py$/.test(path));
  const testing = (prepare: string, check: string): ProposedCommands =>
    hasTests ? { prepare, check } : { prepare };
  const text = await project.read('pyproject.toml');
  const settings = leniently(pyproject, () => parseToml(text));
  const extra = FOR_TESTS.find((name) => name in (settings.project?.['optional-dependencies'] ?? {}));
  const group = FOR_TESTS.find((name) => name in settings['dependency-groups']);
  if (project.has('uv.lock')) {
    const wanted = `${extra ? ` --extra ${extra}` : ''}${group && group !== 'dev' ? ` --group ${group}` : ''}`;
    const pytest = text.includes('pytest') ? 'pytest' : '--with pytest pytest';
    return testing(`uv sync --locked${wanted}`, `uv run --no-sync ${pytest}`);
  }
  if (project.has('poetry.lock')) return testing('poetry install', 'poetry run python -m pytest');
  if (project.has('Pipfile.lock')) return testing('pipenv sync --dev', 'pipenv run python -m pytest');

  const isPackage = project.has('setup.py') || !!settings.project || !!settings['build-system'];
  const files = ['requirements.txt', REQUIREMENTS.find((file) => project.has(file)) ?? ''];
  const wanted = [
    ...(isPackage ? [extra ? `-e '.[${extra}]'` : '-e .'] : []),
    ...files.filter((file) => project.has(file)).map((file) => `-r ${file}`),
    ...(group ? [`--group ${group}`] : []),
    ...(hasTests ? ['pytest'] : []),
  ];
  if (wanted.length === 0) return undefined;
  // Only pip 25.1 and later know groups.
  const installs = [...(group ? ['--upgrade pip'] : []), wanted.join(' ')].map(
    (each) => `.venv/bin/pip install ${each}`,
  );
  return testing(['python3 -m venv .venv', ...installs].join(' && '), '.venv/bin/python -m pytest');
}

async function rust(project: Project): Promise<ProposedCommands | undefined> {
  if (!project.has('Cargo.toml')) return undefined;
  const all = /^\[workspace[\].]/m.test(await project.read('Cargo.toml')) ? ' --workspace' : '';
  return {
    prepare: project.has('Cargo.lock') ? 'cargo fetch --locked' : 'cargo fetch',
    check: `cargo test${all}`,
  };
}

function go(project: Project): ProposedCommands | undefined {
  if (!project.has('go.mod')) return undefined;
  return {
    prepare: project.has('vendor/modules.txt') ? undefined : 'go mod download',
    check: 'go test ./...',
  };
}

function java(project: Project): ProposedCommands | undefined {
  if (project.has('pom.xml')) {
    const mvn = `${project.has('mvnw') ? './mvnw' : 'mvn'} -B -ntp`;
    // Maven fetches a plugin only as it runs it.
    return { prepare: `${mvn} -DskipTests package`, check: `${mvn} verify` };
  }
  if (!project.has(...['build', 'settings'].flatMap((name) => [`${name}.gradle`, `${name}.gradle.kts`])))
    return undefined;
  const gradle = `${project.has('gradlew') ? './gradlew' : 'gradle'} --no-daemon`;
  return { prepare: `${gradle} testClasses`, check: `${gradle} check` };
}

async function c(project: Project): Promise<ProposedCommands | undefined> {
  if (project.has('CMakeLists.txt')) {
    return {
      prepare: 'cmake -S . -B build',
      check: 'cmake --build build && ctest --test-dir build --output-on-failure',
    };
  }
  if (project.has('meson.build'))
    return { prepare: 'meson setup build', check: 'meson test -C build --print-errorlogs' };
  if (project.has('configure.ac')) {
    return {
      prepare: `${project.has('configure') ? '' : 'autoreconf -i && '}./configure`,
      check: 'make check',
    };
  }
  const makefile = await project.read(
    ['GNUmakefile', 'makefile'].find((name) => project.has(name)) ?? 'Makefile',
  );
  const target = ['test', 'check'].find((name) => new RegExp(`^${name} *:(?!=)`, 'm').test(makefile));
  return target ? { check: `make ${target}` } : undefined;
}
