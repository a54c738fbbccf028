import { parse } from 'ini';
import { basic, type Grants } from './grants.ts';
import { PUBLIC, withSiblings } from './public.ts';

/** For npm, pnpm, Yarn, Bun and Corepack. */
export async function grantNpm(grants: Grants): Promise<void> {
  // The JSON form leaves out a registry whose address has a password; this one only masks the password.
  const args = ['config', 'list', '--long', '--no-update-notifier', '--logs-max=0'];
  const listing = await grants.operator.ask('npm', args);
  const shown = new Map(
    [...listing.matchAll(/^(\S+) = "(.*)" *$/gm)].map(([, key = '', value = '']) => [key, value]),
  );
  const written = writtenSettings(grants, [shown.get('globalconfig'), shown.get('userconfig')]);
  const scopes: string[] = [];
  for (const [key, masked] of shown) {
    if (key === 'cafile') grants.set('npm_config_cafile', [grants.allowCertificates(masked)]);
    if (!/^(@.+:)?registry$/.test(key)) continue;
    const address = masked.includes('***') ? (written.get(key) ?? masked) : masked;
    const registry = grants.allow(address, loginAt(address, written));
    if (registry === undefined) continue;
    const siblings = withSiblings(registry, PUBLIC.npm);
    grants.allowAll(siblings);
    if (key !== 'registry') scopes.push(`${key}=${registry}\n`);
    else grants.env.npm_config_registry = registry;
    if (key === 'registry' && siblings.length === 0) {
      grants.env.YARN_NPM_REGISTRY_SERVER = grants.env.COREPACK_NPM_REGISTRY = registry.replace(/\/$/, '');
    }
  }
  // A shell drops a variable that is named for a scope.
  if (scopes.length > 0) grants.homeFiles['.npmrc'] = scopes.join('');
}

/** As the files and the environment have them, since npm shows no login. Later ones win. */
function writtenSettings(grants: Grants, files: readonly (string | undefined)[]): Map<string, string> {
  const { env } = grants.operator;
  const fromFiles = files.flatMap((file) =>
    Object.entries<unknown>((file && grants.read(file, parse)) || {}),
  );
  const fromEnv = Object.entries(env).flatMap(([name, value]) =>
    /^npm_config_/i.test(name)
      ? [[name.slice('npm_config_'.length).replace(/^REGISTRY$/, 'registry'), value] as const]
      : [],
  );
  const expand = (value: unknown): string =>
    String(value).replace(/\$\{(\w+)\??\}/g, (_, name: string) => env[name] ?? '');
  return new Map([...fromFiles, ...fromEnv].map(([key, value]) => [key, expand(value)]));
}

/** npm takes the login of the longest path above the registry's that has one. */
function loginAt(address: string, written: ReadonlyMap<string, string>): string | undefined {
  const url = URL.parse(address);
  const steps = url ? `${url.host}${url.pathname}`.split('/').filter(Boolean) : [];
  for (; steps.length > 0; steps.pop()) {
    const [token, auth, user, password] = ['_authToken', '_auth', 'username', '_password'].map(
      (name) => written.get(`//${steps.join('/')}/:${name}`) ?? written.get(`//${steps.join('/')}:${name}`),
    );
    if (token) return `Bearer ${token}`;
    if (auth) return `Basic ${auth}`;
    if (user && password) return basic(user, Buffer.from(password, 'base64').toString());
  }
  return undefined;
}
