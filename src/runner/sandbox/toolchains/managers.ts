// Version managers that put shims on PATH. The others, such as nvm, fnm, SDKMAN and conda, put the real directory there.
import { existsSync, readFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { listDirectory, type HostAccount } from '../host-account.ts';
import { privateIn } from './private-files.ts';
import { PROGRAMS } from './programs.ts';

/** A manager that runs in the sandbox, and so picks the version that a repository asks for. */
export interface Manager {
  readonly readable: readonly string[];
  readonly hidden: readonly string[];
  readonly env: Readonly<Record<string, string>>;
}

export function findManagers(operator: HostAccount, path: readonly string[]): Manager[] {
  return [rustup(operator), pyenv(operator, path), uv(operator), goPrograms(operator, path)].filter(
    (manager) => manager !== undefined,
  );
}

function rustup(operator: HostAccount): Manager | undefined {
  const home = operator.place('RUSTUP_HOME', '.rustup');
  if (!operator.find('rustup') || !existsSync(home)) return undefined;
  const programs = join(operator.place('CARGO_HOME', '.cargo'), 'bin');
  return {
    readable: [programs, join(home, 'toolchains'), join(home, 'settings.toml')],
    hidden: [],
    env: { RUSTUP_HOME: home, RUSTUP_AUTO_INSTALL: '0' },
  };
}

function pyenv({ env }: HostAccount, path: readonly string[]): Manager | undefined {
  const root = path.filter(isPyenvShims).map((shims) => dirname(shims))[0];
  if (root === undefined) return undefined;
  const file = join(root, 'version');
  const chosen = (env.PYENV_VERSION ?? (existsSync(file) ? readFileSync(file, 'utf8') : '')).match(
    /[^\s:]+/g,
  );
  return {
    readable: [
      ...listDirectory(root, /^(bin|libexec|plugins|pyenv\.d|shims|versions?)$/),
      // It may be a link to one of the virtual environments, of which all others are hidden.
      ...(chosen ?? []).map((version) => join(root, 'versions', version)),
    ],
    hidden: listDirectory(join(root, 'versions')).flatMap((version) => [
      join(version, 'etc'),
      ...privateIn(version),
    ]),
    env: { PYENV_ROOT: root },
  };
}

/** A pyenv from a package keeps its programs elsewhere, and is asked like the other managers. */
function isPyenvShims(dir: string): boolean {
  return basename(dir) === 'shims' && existsSync(join(dir, '../libexec/pyenv'));
}

function uv(operator: HostAccount): Manager | undefined {
  const usual = join(operator.place('XDG_DATA_HOME', '.local/share'), 'uv/python');
  const pythons = operator.env.UV_PYTHON_INSTALL_DIR || usual;
  if (!existsSync(pythons)) return undefined;
  return { readable: [pythons], hidden: [], env: { UV_PYTHON_INSTALL_DIR: pythons } };
}

function goPrograms(operator: HostAccount, path: readonly string[]): Manager | undefined {
  const programs = join(operator.place('GOPATH', 'go'), 'bin');
  return path.includes(programs) ? { readable: [programs], hidden: [], env: {} } : undefined;
}

/**
 * The directories that a directory of PATH stands for. The shims of asdf, mise, Volta and their like need the
 * manager's settings, which can hold secrets, so the manager is asked where they lead.
 */
export async function withoutShims(dir: string, operator: HostAccount): Promise<string[]> {
  const manager = basename(dirname(dir)).replace(/^\./, '');
  const isShims = basename(dir) === (manager === 'volta' ? 'bin' : 'shims') && !isPyenvShims(dir);
  if (!isShims || !operator.find(manager)) return [dir];
  const shims = PROGRAMS.filter((program) => existsSync(join(dir, program)));
  const answers = await Promise.all(
    shims.map((shim) => operator.ask(manager, ['which', shim], operator.home)),
  );
  return answers.filter((answer) => isAbsolute(answer)).map((answer) => dirname(answer.trim()));
}
