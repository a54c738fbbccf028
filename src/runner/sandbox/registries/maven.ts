import { dirname, join } from 'node:path';
import { DOMParser, type Element, onErrorStopParsing } from '@xmldom/xmldom';
import type { Endpoint } from '../host-list.ts';
import { basic, type Grants } from './grants.ts';
import { PUBLIC } from './public.ts';

/** Where the operator's Maven gets what it would get from Maven Central. */
export interface CentralMirror {
  readonly url: string;
  /** It stands for every other repository too. */
  readonly isForAll: boolean;
}

/** Passes on the mirrors and the active profiles' repositories, and nothing else of the operator's settings. */
export function grantMaven(grants: Grants, proxy: Endpoint | undefined): CentralMirror | undefined {
  const documents = readSettings(grants);
  const all = (...path: string[]): Element[] => documents.flatMap((settings) => descend(settings, path));
  const value = (element: Element, ...path: string[]): string =>
    (descend(element, path)[0]?.textContent ?? '')
      .trim()
      .replace(/\$\{env\.(\w+)\}/g, (_, name: string) => grants.operator.env[name] ?? '')
      .replaceAll('${user.home}', grants.operator.home);

  function allow(repository: Element): { id: string; url: string }[] {
    const id = value(repository, 'id');
    const server = all('servers', 'server').find((known) => value(known, 'id') === id);
    const [user, password] = server ? [value(server, 'username'), value(server, 'password')] : [];
    const isEncrypted = /^\{.*\}$/.test(password ?? '');
    if (isEncrypted) {
      grants.warnings.push(
        `The password of Maven's server ${id} is encrypted, so Steward cannot use it. Write it as \${env.NAME}.`,
      );
    }
    const url = grants.allow(
      value(repository, 'url'),
      user && password && !isEncrypted ? basic(user, password) : undefined,
    );
    return url ? [{ id, url }] : [];
  }

  const mirrors = all('mirrors', 'mirror')
    .filter((mirror) => value(mirror, 'blocked') !== 'true')
    .flatMap((mirror) => allow(mirror).map((place) => ({ ...place, mirrorOf: value(mirror, 'mirrorOf') })));
  const active = all('activeProfiles', 'activeProfile').map((profile) => value(profile));
  const profiles = all('profiles', 'profile').filter(
    (profile) =>
      active.includes(value(profile, 'id')) || value(profile, 'activation', 'activeByDefault') === 'true',
  );
  const repositories = (list: string, item: string): string =>
    tag(
      list,
      profiles
        .flatMap((profile) => descend(profile, [list, item]))
        .flatMap((repository) => {
          const policies = ['releases', 'snapshots'].map((kind) =>
            fields(kind, { enabled: value(repository, kind, 'enabled') || 'true' }),
          );
          return allow(repository).map((place) => fields(item, place, policies));
        }),
    );

  grants.homeFiles['.m2/settings.xml'] = tag('settings', [
    tag(
      'mirrors',
      mirrors.map((mirror) => fields('mirror', mirror)),
    ),
    tag('profiles', [
      fields('profile', { id: 'steward' }, [
        repositories('repositories', 'repository'),
        repositories('pluginRepositories', 'pluginRepository'),
      ]),
    ]),
    fields('activeProfiles', { activeProfile: 'steward' }),
    tag(
      'proxies',
      proxy
        ? ['http', 'https'].map((protocol) =>
            fields('proxy', { id: protocol, protocol, ...proxy, nonProxyHosts: 'localhost|127.0.0.1' }),
          )
        : [],
    ),
  ]);

  const covering = (...names: string[]): typeof mirrors =>
    mirrors.filter(({ mirrorOf }) => {
      const listed = mirrorOf.split(/\s*,\s*/);
      return !listed.includes('!central') && names.some((name) => listed.includes(name));
    });
  const [central] = [...covering('central'), ...covering('*', 'external:*')];
  if (!central) grants.allowAll(PUBLIC.maven);
  return central && { url: central.url, isForAll: covering('*', 'external:*').length > 0 };
}

/** The user's, then the installation's. */
function readSettings(grants: Grants): Element[] {
  // In the bundle, a CommonJS library that is loaded late has only its default export.
  const { operator } = grants;
  const named = /(?:^|\s)(?:-s|--settings)[\s=]+(\S+)/.exec(operator.env.MAVEN_ARGS ?? '')?.[1];
  const mvn = operator.find('mvn');
  const files = [
    named ?? join(operator.home, '.m2/settings.xml'),
    ...(mvn ? [join(dirname(mvn), '../conf/settings.xml')] : []),
  ];
  const parser = new DOMParser({ onError: onErrorStopParsing });
  return files.flatMap(
    (file) =>
      grants.read(file, (text) => parser.parseFromString(text.trim(), 'text/xml').documentElement) ?? [],
  );
}

function descend(element: Element, [name, ...rest]: readonly string[]): Element[] {
  if (name === undefined) return [element];
  return [...element.getElementsByTagName(name)]
    .filter((child) => child.parentNode === element)
    .flatMap((child) => descend(child, rest));
}

function tag(name: string, children: readonly string[]): string {
  return `<${name}>\n${children.join('')}</${name}>\n`;
}

function fields(
  name: string,
  values: Readonly<Record<string, string | number>>,
  more: readonly string[] = [],
): string {
  const escaped = (value: string | number): string =>
    String(value).replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return tag(name, [
    ...Object.entries(values).map(([key, value]) => `<${key}>${escaped(value)}</${key}>\n`),
    ...more,
  ]);
}
