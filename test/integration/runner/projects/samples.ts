// A tiny project of each kind. Each has one dependency, `tiny`, whose answer is 42.
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

type Files = Record<string, string>;

function pack(kind: 'tar' | 'zip', files: Files) {
  const dir = fs.mkdtempSync(join(tmpdir(), 'steward-pack-'));
  for (const [path, content] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(dir, path)), { recursive: true });
    fs.writeFileSync(join(dir, path), content);
  }
  const zip =
    'import sys, zipfile\nwith zipfile.ZipFile("packed", "w") as z: [z.write(f) for f in sys.argv[1:]]';
  const [program, ...args] = kind === 'tar' ? ['tar', 'czf', 'packed'] : ['python3', '-c', zip];
  execFileSync(program, [...args, ...Object.keys(files)], { cwd: dir });
  const packed = fs.readFileSync(join(dir, 'packed'));
  fs.rmSync(dir, { recursive: true });
  return packed;
}

const coordinates = (name: string) =>
  `<groupId>test</groupId><artifactId>${name}</artifactId><version>1</version>`;
const pom = (name: string, more: string) =>
  `<project><modelVersion>4.0.0</modelVersion>${coordinates(name)}<packaging>pom</packaging>${more}</project>`;

/** What the mirror serves, by path. */
export function packages(origin: string): Record<string, string | Buffer> {
  const crate = pack('tar', {
    'tiny-1.0.0/Cargo.toml': '[package]\nname = "tiny"\nversion = "1.0.0"\n',
    'tiny-1.0.0/src/lib.rs': 'pub const ANSWER: u8 = 42;\n',
  });
  const cksum = createHash('sha256').update(crate).digest('hex');
  const versions = {
    '1.0.0': { name: 'tiny', version: '1.0.0', dist: { tarball: `${origin}/npm/tiny.tgz` } },
  };
  return {
    '/npm/tiny': JSON.stringify({ name: 'tiny', 'dist-tags': { latest: '1.0.0' }, versions }),
    '/npm/tiny.tgz': pack('tar', {
      'package/package.json': '{ "name": "tiny", "version": "1.0.0" }',
      'package/index.js': 'module.exports = 42;',
    }),
    '/py/simple/tiny/': '<a href="../../files/tiny-1-py3-none-any.whl">tiny</a>',
    '/py/files/tiny-1-py3-none-any.whl': pack('zip', {
      'tiny.py': 'answer = 42\n',
      'tiny-1.dist-info/METADATA': 'Metadata-Version: 2.1\nName: tiny\nVersion: 1\n',
      'tiny-1.dist-info/WHEEL': 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n',
      'tiny-1.dist-info/RECORD': '',
    }),
    '/rust/index/config.json': JSON.stringify({ dl: `${origin}/rust/files`, 'auth-required': true }),
    '/rust/index/ti/ny/tiny': JSON.stringify({ name: 'tiny', vers: '1.0.0', deps: [], features: {}, cksum }),
    '/rust/files/tiny/1.0.0/download': crate,
    '/go/tiny.test/tiny/@v/v1.0.0.info': '{ "Version": "v1.0.0" }',
    '/go/tiny.test/tiny/@v/v1.0.0.mod': 'module tiny.test/tiny\n',
    '/go/tiny.test/tiny/@v/v1.0.0.zip': pack('zip', {
      'tiny.test/tiny@v1.0.0/tiny.go': 'package tiny\nconst Answer = 42\n',
    }),
    '/maven/test/tiny/1/tiny-1.pom': pom('tiny', `<parent>${coordinates('far')}</parent>`),
    'http://far.invalid/test/far/1/far-1.pom': pom('far', '<properties><answer>42</answer></properties>'),
  };
}

/** The operator's settings, in which every tool has the mirror and a login for it. */
export function mirrorSettings(origin: string, password: string, certificate: string): Files {
  const host = new URL(origin).host;
  return {
    '.npmrc': `registry=${origin}/npm/\n//${host}/npm/:_authToken=${password}\ncafile=${certificate}\naudit=false\n`,
    '.config/pip/pip.conf': `[global]\nindex-url = https://me:${password}@${host}/py/simple\n`,
    '.cargo/config.toml': `[source.crates-io]\nreplace-with = "own"\n[registries.own]\nindex = "sparse+${origin}/rust/index/"\n`,
    '.cargo/credentials.toml': `[registries.own]\ntoken = "Bearer ${password}"\n`,
    '.config/go/env': `GOPROXY=${origin}/go\nGOSUMDB=off\nGOFLAGS=-mod=mod\n`,
    '.netrc': `machine localhost login me password ${password}\n`,
    '.m2/settings.xml': `<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
      <servers><server><id>own</id><username>me</username><password>${password}</password></server></servers>
      <mirrors><mirror><id>own</id><mirrorOf>central</mirrorOf><url>${origin}/maven</url></mirror></mirrors>
      <profiles><profile><id>far</id><activation><activeByDefault>true</activeByDefault></activation>
        <repositories><repository><id>far</id><url>http://far.invalid/</url></repository></repositories>
      </profile></profiles></settings>`,
  };
}

/** Without `commands`, it is built as `init` proposes. Those others would need pytest and Maven's plugins. */
export const projects: Record<string, { needs: string[]; files: Files; passed: RegExp; commands?: object }> =
  {
    Node: {
      needs: ['npm'],
      files: {
        'package.json': JSON.stringify({
          dependencies: { tiny: '1.0.0' },
          scripts: { test: `node -p "require('tiny')"` },
        }),
      },
      passed: /^42$/m,
    },
    Python: {
      needs: ['python3'],
      files: { 'requirements.txt': 'tiny\n' },
      commands: {
        prepare:
          'python3 -m venv --without-pip --system-site-packages .venv && .venv/bin/python -m pip install -r requirements.txt',
        check: '.venv/bin/python -c "import tiny; print(tiny.answer)"',
      },
      passed: /^42$/m,
    },
    Rust: {
      needs: ['cargo'],
      files: {
        'Cargo.toml':
          '[package]\nname = "mine"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\ntiny = "1"\n',
        'src/lib.rs': '#[test]\nfn answers() { assert_eq!(tiny::ANSWER, 42); }\n',
      },
      passed: /test answers \.\.\. ok/,
    },
    Go: {
      needs: ['go'],
      files: {
        'go.mod': 'module mine\ngo 1.19\nrequire tiny.test/tiny v1.0.0\n',
        'mine_test.go':
          'package mine\nimport ("testing"; "tiny.test/tiny")\nfunc TestAnswer(t *testing.T) { if tiny.Answer != 42 { t.Fail() } }\n',
      },
      passed: /^ok\s+mine/m,
    },
    Java: {
      needs: ['mvn', 'javac'],
      files: {
        'pom.xml': pom('mine', `<parent>${coordinates('tiny')}<relativePath/></parent>`),
        'Mine.java': `class Mine { public static void main(String[] a) throws Exception {
        System.out.println(java.nio.file.Files.readString(java.nio.file.Path.of(System.getProperty("user.home"), ".m2/repository/test/far/1/far-1.pom"))); } }`,
      },
      commands: { prepare: 'mvn -B validate && mkdir target', check: 'java Mine.java' },
      passed: /<answer>42/,
    },
    C: {
      needs: ['cmake', 'cc', 'make'],
      files: {
        'CMakeLists.txt':
          'cmake_minimum_required(VERSION 3.10)\nproject(mine C)\nenable_testing()\nadd_executable(mine mine.c)\nadd_test(answers mine)\n',
        'mine.c': '#include <stdlib.h>\nint main(void) { return atoi("42") != 42; }\n',
      },
      passed: /100% tests passed, 0 tests failed out of 1/,
    },
  };
