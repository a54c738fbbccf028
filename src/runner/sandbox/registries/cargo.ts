import { dirname, join, resolve } from 'node:path';
import { parse, stringify } from 'smol-toml';
import { z } from 'zod';
import type { Grants } from './grants.ts';
import { PUBLIC } from './public.ts';

const optional = z.string().optional();
const source = z.object({
  'replace-with': optional,
  registry: optional,
  directory: optional,
  'local-registry': optional,
});
const cargoSettings = z.object({
  source: z.record(z.string(), source).default({}),
  registries: z.record(z.string(), z.object({ index: optional, token: optional })).default({}),
  http: z.object({ cainfo: optional }).optional(),
});
type CargoSettings = z.infer<typeof cargoSettings>;

const SPARSE = 'sparse+';

/** Cargo will not ask a registry that wants a token without one. The host puts the real one in its place. */
const STAND_IN_TOKEN = 'kept-by-steward';

/** Passes on the sources and registries of the operator's settings, and nothing else of them. */
export function grantCargo(grants: Grants): void {
  const { operator } = grants;
  if (!operator.find('cargo')) return;
  const home = operator.place('CARGO_HOME', '.cargo');
  const read = (name: string): CargoSettings | undefined =>
    [name, `${name}.toml`].flatMap(
      (file) => grants.read(join(home, file), (text) => cargoSettings.parse(parse(text))) ?? [],
    )[0];
  const settings = read('config') ?? cargoSettings.parse({});
  const credentials = read('credentials');
  const allowPath = (path: string | undefined): string | undefined =>
    path && grants.allow(resolve(dirname(home), path));

  const named = Object.keys(operator.env).flatMap(
    (name) => /^CARGO_REGISTRIES_(\w+)_INDEX$/.exec(name)?.[1] ?? [],
  );
  const names = new Set([
    ...Object.keys(settings.registries),
    ...named.map((name) => name.toLowerCase().replaceAll('_', '-')),
  ]);
  const registries = [...names].flatMap((name) => {
    const variable = `CARGO_REGISTRIES_${name.toUpperCase().replaceAll('-', '_')}`;
    const own = settings.registries[name];
    const token = operator.env[`${variable}_TOKEN`] ?? credentials?.registries[name]?.token ?? own?.token;
    const index = allowIndex(grants, operator.env[`${variable}_INDEX`] ?? own?.index, token);
    const login = token && { token: STAND_IN_TOKEN, 'credential-provider': 'cargo:token' };
    return index ? [[name, { index, ...login }] as const] : [];
  });
  const sources = Object.entries(settings.source).flatMap(([name, written]) => {
    const kept = Object.entries({
      'replace-with': written['replace-with'],
      registry: allowIndex(grants, written.registry),
      directory: allowPath(written.directory),
      'local-registry': allowPath(written['local-registry']),
    }).filter(([, value]) => value !== undefined);
    // A git source is defined by keys that are not passed on.
    const isDefined = name === 'crates-io' || kept.some(([key]) => key !== 'replace-with');
    return isDefined ? [[name, Object.fromEntries(kept)] as const] : [];
  });

  const cainfo = settings.http?.cainfo;
  grants.set('CARGO_HTTP_CAINFO', [cainfo && grants.allowCertificates(resolve(dirname(home), cainfo))]);
  if (!settings.source['crates-io']?.['replace-with'])
    grants.allowAll([...PUBLIC.crateIndex, ...PUBLIC.crateFiles]);
  if (registries.length + sources.length === 0) return;
  const passedOn = { source: Object.fromEntries(sources), registries: Object.fromEntries(registries) };
  grants.homeFiles['.cargo/config.toml'] = stringify(passedOn);
}

function allowIndex(grants: Grants, index: string | undefined, token?: string): string | undefined {
  if (index === undefined) return undefined;
  const isSparse = index.startsWith(SPARSE);
  const allowed = grants.allow(isSparse ? index.slice(SPARSE.length) : index, token);
  // A public mirror often has only the index, which leaves the files where they are.
  if (allowed?.startsWith('https:')) grants.allowAll(PUBLIC.crateFiles);
  if (allowed?.startsWith('http') && !isSparse) {
    grants.warnings.push(
      `Cargo's registry ${allowed} is a git repository, which cannot be fetched read-only. Use its sparse+ address, or add its host to agent.hosts.`,
    );
  }
  return allowed && isSparse ? SPARSE + allowed : allowed;
}
