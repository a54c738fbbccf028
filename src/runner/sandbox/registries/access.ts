import { execFile } from 'node:child_process';
import { isAbsolute } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export interface RegistryAccess {
  /** Their URLs. */
  readonly registries: string[];
  readonly env: Record<string, string>;
  readonly readable: string[];
}

/** A variable to set, if any, and the addresses or paths that make its value. */
interface Setting {
  readonly variable?: string;
  readonly places: readonly string[];
}

/** Pip's default index keeps its files on a second host, which only pip's own code names. */
const ASK_PIP_DEFAULTS = [
  'from pip._internal.models.index import PyPI',
  'print(PyPI.simple_url, "https://" + PyPI.file_storage_domain)',
].join('\n');

/** What lets npm and pip in a sandbox use the operator's registries. It carries no credential. */
export async function registryAccess(): Promise<RegistryAccess> {
  const access: RegistryAccess = { registries: [], env: {}, readable: [] };
  for (const { variable, places } of (await Promise.all([npmSettings(), pipSettings()])).flat()) {
    const cleaned = places.flatMap((place) => grant(place, access) ?? []);
    if (variable && cleaned.length > 0) access.env[variable] = cleaned.join(' ');
  }
  return { ...access, registries: [...new Set(access.registries)], readable: [...new Set(access.readable)] };
}

/** Adds a place to `access`, and gives it back without any login. */
function grant(place: string, access: RegistryAccess): string | undefined {
  const url = URL.parse(place);
  if (isAbsolute(place) || url?.protocol === 'file:') {
    access.readable.push(url ? fileURLToPath(url) : place);
    return place;
  }
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') return undefined;
  access.registries.push(url.origin + url.pathname);
  return url.origin + url.pathname;
}

async function npmSettings(): Promise<Setting[]> {
  // The JSON form leaves out a registry whose address has a password; this one only masks the password.
  const listing = await ask('npm', 'config', 'list', '--long', '--no-update-notifier', '--logs-max=0');
  return [...listing.matchAll(/^(\S+) = "(.*)" *$/gm)].flatMap(([, key = '', value = '']): Setting[] => {
    if (key === 'registry' || key === 'cafile') return [{ variable: `npm_config_${key}`, places: [value] }];
    // A shell drops a variable named for a scope, so the repository's own .npmrc has to name that registry.
    return /^@.+:registry$/.test(key) ? [{ places: [value] }] : [];
  });
}

async function pipSettings(): Promise<Setting[]> {
  const [listing, defaults] = await Promise.all([
    ask('python3', '-m', 'pip', 'config', 'list'),
    ask('python3', '-c', ASK_PIP_DEFAULTS),
  ]);
  const lines = [...listing.matchAll(/^(\S+)='(.*)'$/gm)];
  const values = new Map(lines.map(([, key, value = '']) => [key, value.replaceAll('\\n', ' ')]));
  const places = (key: string): string[] =>
    (values.get(`:env:.${key}`) ?? values.get(`install.${key}`) ?? values.get(`global.${key}`))?.match(
      /\S+/g,
    ) ?? [];
  const [defaultIndex = '', defaultFiles = ''] = defaults.trim().split(' ');
  const indexes = places('index-url').length > 0 ? places('index-url') : [defaultIndex];
  const extra = places('extra-index-url');
  const usesDefault = [...indexes, ...extra].some(
    (index) => URL.parse(index)?.host === URL.parse(defaultIndex)?.host,
  );
  return [
    { variable: 'PIP_INDEX_URL', places: indexes },
    { variable: 'PIP_EXTRA_INDEX_URL', places: extra },
    { variable: 'PIP_FIND_LINKS', places: places('find-links') },
    { variable: 'PIP_CERT', places: places('cert') },
    { places: usesDefault ? [defaultFiles] : [] },
  ];
}

/** Empty where the program is not installed. It runs in `/`, so that no project's settings count. */
async function ask(program: string, ...args: string[]): Promise<string> {
  const answer = await promisify(execFile)(program, args, { cwd: '/', timeout: 60_000 }).catch(
    () => undefined,
  );
  return answer?.stdout ?? '';
}
