import assert from 'node:assert/strict';
import { parse } from 'smol-toml';
import { registryAccess } from '../../../../src/runner/sandbox/index.ts';
import { PUBLIC } from '../../../../src/runner/sandbox/registries/public.ts';
import { isPlainlyBelow, loginFor } from '../../../../src/runner/sandbox/registries/scope.ts';
import { makeOperator } from './machine.ts';

const basic = `Basic ${btoa('me:hunter2')}`;
const printing = (...lines: string[]) =>
  `#!/bin/sh\n${lines.map((line) => `echo '${line.replaceAll("'", `'"'"'`)}'`).join('\n')}\n`;
const installed = (...names: string[]) =>
  Object.fromEntries(names.map((name) => [`bin/${name}`, printing()]));

/** The real tools' answers are covered by the projects that are built with them. */
async function accessWith(files: Record<string, string>, variables = {}) {
  const { operator, remove } = makeOperator(files, { PATH: '~/bin', ...variables });
  const access = await registryAccess('bubblewrap', operator).finally(remove);
  assert.doesNotMatch(JSON.stringify({ ...access, logins: [] }), /hunter2/);
  return {
    ...access,
    logins: Object.fromEntries(access.logins.map(({ url, authorization }) => [url, authorization])),
  };
}

describe("the operator's registries", () => {
  it('are none where no tool is installed', async () => {
    assert.deepEqual(await accessWith({}), {
      registries: [],
      logins: {},
      env: {},
      readable: [],
      homeFiles: {},
      warnings: [],
    });
  });

  it("are the public ones by default, and never with the operator's account", async () => {
    const { registries, logins, homeFiles } = await accessWith({
      ...installed('python3', 'cargo', 'java'),
      'bin/npm': printing(`registry = "${PUBLIC.npm[0]}"`, 'userconfig = "~/.npmrc"'),
      'bin/go': printing(`${PUBLIC.goModules[0]},direct`, 'off'),
      '.npmrc': `${PUBLIC.npm[0].slice('https:'.length)}:_authToken=hunter2`,
      '.cargo/credentials.toml': '[registry]\ntoken = "hunter2"',
    });
    assert.deepEqual([registries, logins], [Object.values(PUBLIC).flat().sort(), {}]);
    assert.match(homeFiles['.gradle/gradle.properties'], /systemProp.https.proxyPort=31280/);
  });

  it("follow npm's scopes and logins", async () => {
    const { env, logins, homeFiles } = await accessWith(
      {
        'bin/npm': printing(
          'registry = "http://me:***@npm.example/all/"',
          '@acme:registry = "https://own.example/a/b/"',
          'userconfig = "~/.npmrc"',
        ),
        '.npmrc':
          '\uFEFFregistry=http://me:hunter2@npm.example/all/\r\n//own.example/a/:_authToken=${OWN}\r\n',
      },
      { OWN: 'hunter2' },
    );
    assert.deepEqual(logins, {
      'http://npm.example/all/': basic,
      'https://own.example/a/b/': 'Bearer hunter2',
    });
    assert.equal(env.npm_config_registry, 'http://npm.example/all/');
    assert.deepEqual(homeFiles, { '.npmrc': '@acme:registry=https://own.example/a/b/\n' });
  });

  it("follow pip's and uv's indexes, with local directories readable", async () => {
    const { env, logins, readable, registries } = await accessWith(
      {
        ...installed('uv'),
        'bin/python3': printing("global.index-url='https://me:hunter2@pip.example/py/simple?key=hunter2'"),
        '.config/uv/uv.toml': '[[index]]\nname = "own"\nurl = "https://uv.example/simple"\ndefault = true',
        '.netrc':
          '# mine\nmachine uv.example\n  login me password "hunter2"\ndefault login all password hunter2',
      },
      { PIP_EXTRA_INDEX_URL: 'file:///srv/wheels https://more.example/simple' },
    );
    assert.deepEqual(env, {
      PIP_EXTRA_INDEX_URL: 'file:///srv/wheels https://more.example/simple',
      PIP_INDEX_URL: 'https://pip.example/py/simple',
      UV_DEFAULT_INDEX: 'own=https://uv.example/simple',
    });
    assert.deepEqual(logins, { 'https://pip.example/py/': basic, 'https://uv.example/': basic });
    assert.deepEqual([readable, registries.length], [['/srv/wheels'], 3]);
  });

  it("take only the sources from Cargo's settings", async () => {
    const { homeFiles, readable } = await accessWith({
      ...installed('cargo'),
      '.cargo/config.toml':
        '[env]\nKEY = "hunter2"\n[source.crates-io]\nreplace-with = "own"\n[source.own]\ndirectory = "/srv/crates"',
    });
    const source = { 'crates-io': { 'replace-with': 'own' }, own: { directory: '/srv/crates' } };
    assert.deepEqual(
      [JSON.stringify(parse(homeFiles['.cargo/config.toml']).source), readable],
      [JSON.stringify(source), ['/srv/crates']],
    );
  });

  it('never open a directory that holds the home, as a variable that is not set would', async () => {
    const { readable, warnings, env } = await accessWith(
      {
        ...installed('java', 'python3'),
        all: '-> ~/',
        '.m2/settings.xml':
          '<settings><mirrors><mirror><id>own</id><url>file://${env.UNSET}</url></mirror></mirrors></settings>',
      },
      { PIP_FIND_LINKS: '~/ ~/all /tmp /srv/wheels' },
    );
    assert.deepEqual([readable, env.PIP_FIND_LINKS], [['/srv/wheels'], '/srv/wheels']);
    assert.match(warnings[0], /name \/, which holds much more than packages/);
  });

  it('show no file of authorities that holds a key', async () => {
    const { readable, env } = await accessWith(
      {
        ...installed('python3', 'cargo'),
        'bin/npm': printing('cafile = "~/both.pem"'),
        '.cargo/config.toml': '[http]\ncainfo = "both.pem"',
        'both.pem': '-----BEGIN RSA PRIVATE KEY-----\n-----BEGIN CERTIFICATE-----\n',
        'plain.pem': '-----BEGIN CERTIFICATE-----\n',
      },
      { PIP_CERT: '~/plain.pem' },
    );
    assert.deepEqual(readable, [env.PIP_CERT]);
    assert.match(`${env.npm_config_cafile} ${env.CARGO_HTTP_CAINFO}`, /both.pem .*both.pem$/);
  });

  it('leave out a mirror with a token in its path, and keep one with a long name or a password alone', async () => {
    const named = [
      'https://own.example/AcmeMaven2Releases/simple',
      'https://own.example/acme/0a1b2c3d-4e5f-6a7b-8c9d-0e1f2a3b4c5d/simple',
    ];
    const { env, warnings, logins } = await accessWith(
      {
        ...installed('python3', 'java'),
        '.gradle/init.d/a.gradle': "repositories { maven { url 'https://own.example/x7Qhunter2K9bZ3f/' } }",
        '.gradle/init.d/b.gradle': "ext.nexusPwd = 'hunter2'; repositories { mavenCentral() }",
        '.gradle/init.d/c.gradle': "System.setProperty('chat.hook', 'hunter2')",
      },
      {
        PIP_INDEX_URL: 'https://:hunter2@pip.example/simple',
        PIP_EXTRA_INDEX_URL: ['https://paid.example/x7Qhunter2K9bZ3f/simple', ...named].join(' '),
      },
    );
    assert.equal(env.PIP_EXTRA_INDEX_URL, named.join(' '));
    assert.deepEqual(logins, { 'https://pip.example/': `Basic ${btoa(':hunter2')}` });
    assert.match(
      warnings.join('\n'),
      /a.gradle may hold[^]*b.gradle may hold[^]*paid.example seems to have a token/,
    );
  });

  it('leave out, and name, the settings that are faulty or may hold a login', async () => {
    const { warnings, homeFiles, registries } = await accessWith({
      ...installed('cargo', 'java'),
      '.cargo/config.toml': 'token = hunter2',
      '.m2/settings.xml': '<settings><password>hunter2</settings>',
      '.gradle/init.d/own.gradle': "maven { url 'https://own.example/'; credentials { password 'hunter2' } }",
      '.gradle/init.gradle': "allprojects { repositories { maven { url 'https://near.example/all' } } }",
    });
    assert.match(
      warnings.join('\n'),
      /config.toml cannot be read.*\n.*settings.xml cannot be read.*\n.*own.gradle may hold a login/,
    );
    assert.ok(homeFiles['.gradle/init.d/init.gradle'] && registries.includes('https://near.example/all'));
  });
});

describe("a mirror's login", () => {
  const logins = [
    { url: 'https://own.example/npm/', authorization: 'outer' },
    { url: 'https://own.example/npm/inner', authorization: 'inner' },
  ];
  const at = (path: string, origin = 'https://own.example') => loginFor(logins, origin, path);

  it("goes with the requests for that registry's packages", () => {
    for (const path of [
      '/npm/a',
      '/npm/@a%2fb?x=..',
      '/npm/auth',
      '/npm/auth/-/auth-1.tgz',
      '/npm/innermost',
      '/npm/-/npm/v1/security/audits',
    ])
      assert.equal(at(path), 'outer', path);
    assert.equal(at('/npm/inner/a'), 'inner');
  });

  it('goes with no other', () => {
    const outside = [
      '/npmx',
      '/api/keys',
      '/npm/../api',
      '/npm/%2E./api',
      '/npm/..;/api',
      '/npm/%252e%252e/api',
    ];
    const account = ['/npm/-/whoami', '/npm//%2d/npm/v1/tokens', '/npm/./-/user/me', '/npm/auth/acme'];
    for (const path of [...outside, ...account]) assert.equal(at(path), undefined, path);
    assert.equal(at('/npm/a', 'http://own.example'), undefined);
    assert.equal(isPlainlyBelow('/own-bucket/../theirs/x', '/own-bucket/'), false);
  });
});
