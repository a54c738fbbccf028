import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isWithin } from '../../../../src/runner/sandbox/file-system.ts';
import { findOwnPrograms } from '../../../../src/runner/sandbox/own-programs.ts';
import { needsSandbox } from '../../../support/sandbox.ts';
import { type Fixture, openFixture } from './fixture.ts';
import { makeOperator } from './machine.ts';

const SECRET = 'the-operators-own';

/** Prints a file that it finds from its own real place, as a toolchain's launcher does. */
const printing = (file: string) => `#!/bin/sh\ncat "$(dirname "$(readlink -f "$0")")/${file}"\n`;

/** Laid out as each manager does it. */
const files = {
  '.nvm/v22/bin/npm': '-> ../lib/node_modules/npm/bin/cli',
  '.nvm/v22/lib/node_modules/npm/bin/cli': printing('../name'),
  '.nvm/v22/lib/node_modules/npm/name': 'npm of nvm\n',
  '.nvm/v22/etc/npmrc': SECRET,
  '.fnm/shell': '-> ~/.fnm/v20',
  '.fnm/v20/bin/corepack': printing('../include/node/name'),
  '.fnm/v20/include/node/name': 'corepack of fnm\n',
  '.volta/bin/volta': '#!/bin/sh\necho ~/.volta/tools/image/$2/1/bin/$2\n',
  '.volta/bin/yarn': '#!/bin/false\n',
  '.volta/tools/image/yarn/1/bin/yarn': printing('../lib/name'),
  '.volta/tools/image/yarn/1/bin/yarn.js': '',
  '.volta/tools/image/yarn/1/lib/name': 'yarn of volta\n',
  '.local/bin/asdf': '#!/bin/sh\necho ~/.asdf/installs/golang/1/go/bin/$2\n',
  '.asdf/shims/go': '#!/bin/false\n',
  '.asdf/installs/golang/1/go/bin/go': printing('../src/name'),
  '.asdf/installs/golang/1/go/pkg/tool/compile': '',
  '.asdf/installs/golang/1/go/src/name': 'go of asdf\n',
  '.asdf/installs/golang/1/packages/pkg/mod/private': SECRET,
  '.pyenv/shims/python': '#!/bin/sh\nexec ~/.pyenv/libexec/pyenv\n',
  '.pyenv/libexec/pyenv': '#!/bin/sh\ncat "$PYENV_ROOT/versions/$(cat "$PYENV_ROOT/version")/name"\n',
  '.pyenv/version': 'mine\n',
  '.pyenv/versions/mine': '-> ~/.pyenv/versions/3/envs/mine',
  '.pyenv/versions/3/envs/mine/name': 'python of pyenv\n',
  '.pyenv/versions/3/envs/other/private': SECRET,
  '.pyenv/versions/3/pip.conf': SECRET,
  '.pyenv/versions/3/envs/mine/bin/activate': SECRET,
  '.pyenv/versions/miniconda/conda-meta/state': SECRET,
  '.cargo/bin/rustup': '#!/bin/sh\ncat "$RUSTUP_HOME/toolchains/name"\n',
  '.cargo/bin/cargo': '-> rustup',
  '.cargo/credentials.toml': SECRET,
  '.cargo/registry/private': SECRET,
  '.rustup/toolchains/name': 'cargo of rustup\n',
  '.sdkman/maven/current': '-> 3',
  '.sdkman/maven/3/bin/mvn': '#!/bin/sh\ncat "${0%/bin/mvn}/conf/settings.xml"\n',
  '.sdkman/maven/3/lib/maven-core-3.jar': '',
  '.sdkman/maven/3/conf/settings.xml': SECRET,
  '.sdkman/maven/3/conf/settings.xml.bak': SECRET,
  '.sdkman/maven/3/conf/work-settings.xml': SECRET,
  'jdk/conf/management/jmxremote.password': SECRET,
  'jdk/bin/javac': printing('../lib/jvm.cfg'),
  'jdk/lib/jvm.cfg': 'javac of JAVA_HOME\n',
  'conda/bin/cmake': printing('../share/name'),
  'conda/share/name': 'cmake of conda\n',
  'conda/conda-meta/state': SECRET,
  'conda/.condarc': SECRET,
  'conda/pkgs/private': SECRET,
  '.local/bin/poetry': '-> ~/.local/pipx/poetry/bin/poetry',
  '.local/pipx/poetry/pyvenv.cfg': '',
  '.local/pipx/poetry/bin/poetry': '#!/bin/sh\nexec ~/.local/pipx/poetry/bin/python\n',
  '.local/pipx/poetry/bin/python': '-> ~/pythons/3/bin/python3',
  'pythons/3': '-> 3.13',
  'pythons/3.13/bin/python3': printing('../lib/python3.13'),
  'pythons/3.13/lib/python3.13': 'poetry of pipx\n',
  '.local/bin/uv': '#!/bin/sh\necho uv alone\n',
  '.local/bin/deploy': `#!/bin/sh\n# ${SECRET}\n`,
  '.local/lib/python3.13/private': SECRET,
  // A project that is its own virtual environment, and is active.
  'site/pyvenv.cfg': '',
  'site/bin/python3': '-> ~/pythons/3/bin/python3',
  ...Object.fromEntries(
    ['bin/activate', 'bin/postactivate', 'conf/site.ini', 'ssl/site.key'].map((file) => [
      `site/${file}`,
      SECRET,
    ]),
  ),
  'project/bin/just': '#!/bin/sh\necho just alone\n',
  'project/lib/private': SECRET,
  ...Object.fromEntries(
    ['.npmrc', '.netrc', '.m2/settings.xml', '.gradle/gradle.properties'].map((file) => [file, SECRET]),
  ),
};

const path = [
  ...['.nvm/v22/bin', '.fnm/shell/bin', '.volta/bin', '.asdf/shims', '.pyenv/shims', '.cargo/bin'],
  ...['.sdkman/maven/current/bin', 'conda/bin', '.local/bin', 'project/bin', 'site/bin'],
];

describe("the operator's toolchains", () => {
  let t: Fixture, machine: ReturnType<typeof makeOperator>;
  before(async function () {
    needsSandbox(this);
    const PATH = [...path.map((dir) => `~/${dir}`), '/usr/bin', '/bin'].join(':');
    machine = makeOperator(files, { PATH, JAVA_HOME: '~/jdk', CFLAGS: '-O2', NPM_TOKEN: SECRET });
    t = await openFixture('bubblewrap', { operator: machine.operator });
  });
  after(async () => {
    await t?.close();
    machine?.remove();
  });
  const build = async (command: string, more = {}) =>
    (await t.run(command, { build: { repo: t.own, home: t.own }, ...more })).output;

  it('run in a build, whatever installed them', async () => {
    const output = await build(
      'npm; corepack; yarn; go; python; cargo; mvn; $JAVA_HOME/bin/javac; cmake; poetry; uv; just; echo $CFLAGS',
    );
    assert.deepEqual(output.trim().split('\n'), [
      ...[
        'npm of nvm',
        'corepack of fnm',
        'yarn of volta',
        'go of asdf',
        'python of pyenv',
        'cargo of rustup',
      ],
      ...[
        '<settings/>',
        'javac of JAVA_HOME',
        'cmake of conda',
        'poetry of pipx',
        'uv alone',
        'just alone',
        '-O2',
      ],
    ]);
  });

  it('bring nothing private along', async () => {
    const search = `grep -Rls ${SECRET} ${machine.home}; env | grep ${SECRET}; grep -Rls 'of nvm' ${machine.home}`;
    assert.equal(await build(search), `${machine.home}/.nvm/v22/lib/node_modules/npm/name\n`);
  });

  it('keep their credentials hidden under a wider mount', async () => {
    // As after a login while Steward runs.
    writeFileSync(join(machine.home, '.pypirc'), SECRET);
    const read =
      'cat .pypirc .npmrc .netrc .cargo/credentials.toml .gradle/gradle.properties .cargo/registry/* 2>/dev/null';
    assert.equal(
      await build(`cd ${machine.home}; ${read}; cat jdk/lib/jvm.cfg`, { readable: [machine.home] }),
      'javac of JAVA_HOME\n',
    );
  });

  it('are not shown to the router or to git', async () => {
    assert.equal((await t.run(`test -e ${machine.home}`)).passed, false);
  });

  it("give a repository's variables to nothing outside the sandbox", async () => {
    // The loader of every program that has these writes a file, and only the host can write there.
    const variables = { LD_DEBUG: 'libs', LD_DEBUG_OUTPUT: join(t.root, 'log/loaded') };
    mkdirSync(join(t.root, 'log'));
    assert.match(await build('echo "[$LD_DEBUG]"', { variables }), /\[libs\]/);
    assert.deepEqual(readdirSync(join(t.root, 'log')), []);
  });
});

describe("Steward's own git in ~/.local", () => {
  it('comes without its neighbours', () => {
    const { operator, home, remove } = makeOperator(
      { '.local/bin/git': '#!/bin/sh\n' },
      { PATH: '~/.local/bin' },
    );
    const { HOME, PATH } = process.env;
    try {
      Object.assign(process.env, operator.env);
      const { readable } = findOwnPrograms([]);
      const isShown = (file: string) => readable.some((place) => isWithin(join(home, '.local', file), place));
      const asked = ['bin/git', 'libexec/git-core/git-stash', 'bin/deploy', 'lib/python3.13'];
      assert.deepEqual(asked.map(isShown), [true, true, false, false]);
    } finally {
      Object.assign(process.env, { HOME, PATH });
      remove();
    }
  });
});
