import { join } from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import { basic, type Grants } from './grants.ts';
import { PUBLIC, withSiblings } from './public.ts';

const uvSettings = z.object({
  'index-url': z.string().optional(),
  'extra-index-url': z.array(z.string()).default([]),
  index: z
    .array(
      z.object({
        name: z.string().optional(),
        url: z.string(),
        default: z.boolean().optional(),
        explicit: z.boolean().optional(),
      }),
    )
    .default([]),
});

const words = (text = ''): string[] => text.match(/\S+/g) ?? [];

function allowIndex(grants: Grants, index: string): string | undefined {
  grants.allowAll(withSiblings(index, PUBLIC.python));
  return grants.allowWithNetrc(index);
}

export async function grantPip(grants: Grants): Promise<void> {
  const { operator } = grants;
  if (!operator.find('python3')) return;
  const listing = await operator.ask('python3', ['-m', 'pip', 'config', 'list']);
  const lines = [...listing.matchAll(/^(\S+)='(.*)'$/gm)];
  const values = new Map(lines.map(([, key, value = '']) => [key, value.replaceAll('\\n', ' ')]));
  // A Python without pip, as Debian's is, still makes environments that have it and heed these variables.
  const setting = (key: string): string[] =>
    words(operator.env[variableFor(key)] ?? values.get(`install.${key}`) ?? values.get(`global.${key}`));
  for (const key of ['index-url', 'extra-index-url', 'find-links']) {
    grants.set(
      variableFor(key),
      setting(key).map((place) => allowIndex(grants, place)),
    );
  }
  grants.set(
    'PIP_CERT',
    setting('cert').map((file) => grants.allowCertificates(file)),
  );
  for (const key of ['trusted-host', 'no-index']) grants.set(variableFor(key), setting(key));
  if (setting('index-url').length === 0) grants.allowAll(PUBLIC.python);
}

function variableFor(key: string): string {
  return `PIP_${key.toUpperCase().replaceAll('-', '_')}`;
}

/** uv reads none of pip's settings. */
export function grantUv(grants: Grants): void {
  const { operator } = grants;
  const { env } = operator;
  if (!operator.find('uv')) return;
  const own = join(operator.place('XDG_CONFIG_HOME', '.config'), 'uv/uv.toml');
  const files = (env.UV_CONFIG_FILE ? [env.UV_CONFIG_FILE] : [own, '/etc/uv/uv.toml']).flatMap(
    (file) => grants.read(file, (text) => uvSettings.parse(parse(text))) ?? [],
  );
  const listed = (isDefault: boolean): string[] =>
    files
      .flatMap(({ index }) => index)
      .filter((index) => (index.default ?? false) === isDefault && !index.explicit)
      .map(({ name, url }) => (name ? `${name}=${url}` : url));
  const [main] = [
    ...words(env.UV_DEFAULT_INDEX ?? env.UV_INDEX_URL),
    ...listed(true),
    ...files.flatMap((file) => file['index-url'] ?? []),
  ];
  const others = [
    ...[...words(env.UV_INDEX), ...words(env.UV_EXTRA_INDEX_URL), ...listed(false)],
    ...files.flatMap((file) => file['extra-index-url']),
  ];
  if (main === undefined) grants.allowAll(PUBLIC.python);
  else grants.set('UV_DEFAULT_INDEX', [allowUvIndex(grants, main)]);
  grants.set(
    'UV_INDEX',
    others.map((index) => allowUvIndex(grants, index)),
  );
}

/** `index` is an address, or `name=address`. */
function allowUvIndex(grants: Grants, index: string): string | undefined {
  const [, name, address = index] = /^([\w.-]+)=(.*)/.exec(index) ?? [];
  const prefix = `UV_INDEX_${name?.toUpperCase().replace(/\W/g, '_')}`;
  const { [`${prefix}_USERNAME`]: user = '', [`${prefix}_PASSWORD`]: password } = grants.operator.env;
  const allowed = password ? grants.allow(address, basic(user, password)) : allowIndex(grants, address);
  return allowed && name ? `${name}=${allowed}` : allowed;
}
