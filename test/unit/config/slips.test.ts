import assert from 'node:assert/strict';
import fc from 'fast-check';
import { stringify } from 'yaml';
import { parseSettings } from '../../../src/config/index.ts';
import { workflowFiles } from '../../../src/platforms/github/conventions.ts';
import { findBreaches } from '../../../src/policy/limits.ts';

/** A file that has `text` from its first line, and the least that it needs besides. */
function read(text: string) {
  const least = ['github: { repository: a/b }', 'agent: { model: a/b }', 'policy: { allow: owner }'];
  const rest = least.filter((section) => !text.startsWith(section.split(' ')[0]));
  return parseSettings('/team/steward.yaml', [text, ...rest, ''].join('\n'));
}

const policy = (text) => `policy:\n  ${text}\n  allow: [owner]`;
const guard = (text) => policy(`limits:\n    protectedPaths: ${text}`);
const rule = (text) => policy(`rules:\n    - instruction: ${text}\n      id: typos`);
const check = (text) => `workspace:\n  check: ${text}`;
const allow = (text) => `policy:\n  allow: ${text}`;

describe('settings that say something other than what was meant', () => {
  for (const [text, message] of [
    [guard('.github/workflows/**, deploy/**'), /:3: policy.limits.protectedPaths is read as one item/],
    [guard('Makefile Dockerfile'), /:3: .* one item/],
    [guard('deploy/prod,infra'), /:3: .* one item/],
    [guard('["Makefile,Dockerfile"]'), /:3: .* one pattern/],
    [guard('["a/**,b/**"]'), /:3: .* one pattern/],
    [guard('"a/b.md c/d.md"'), /:3: .* one pattern/],
    [guard('"[a/**]"'), /:3: .* brackets around it/],
    [guard('"a/**; b/**"'), /:3: .* one pattern/],
    [guard('[deploy infra]'), /:3: .* one item/],
    [guard('\n      - a/** b/**'), /:4: .* one item/],
    [guard('\n      - deploy/prod infra/prod'), /:4: .* one item/],
    [guard('\n      - secrets/key.pem infra/main'), /:4: .* one item/],
    [guard('["secrets/key.pem infra/main"]'), /:3: .* one pattern/],
    [guard('[deploy/**:infra/**]'), /:3: .* one pattern/],
    [guard('[deploy/prod:infra/prod]'), /:3: .* one pattern/],
    [guard('[deploy/$STAGE/**]'), /:3: .* names a variable/],
    [guard('["*.{pem, key}"]'), /:3: .* space between its choices/],
    [guard('\n      a/**\n      b/**'), /:4: .* several lines.* "- "/],
    [guard('\n      - a\n        b'), /:4: .* several lines/],
    [guard('|\n      a\n      b'), /:3: .* one pattern/],
    [guard('\n      -deploy/**'), /:3: .* dash and a space/],
    [guard('[“deploy/**”]'), /:3: .* curly quotes/],
    [guard('["\'deploy/**\'"]'), /:3: .* quotes inside/],
    [guard('["*.{pem"]'), /:3: .* brace/],
    [guard('["^deploy/.*"]'), /:3: .* regular expression/],
    [guard('[../deploy]'), /:3: .* from the root/],
    [guard('["deploy\u200B/**"]'), /:3: .* invisible/],
    [guard('["+(a|aa)"]'), /:3: .* a form other than/],
    [guard('\n      - !.github/workflows/**'), /:4: .* quotes/],
    ['agent:\n  model: a/b\n  mounts: /opt/a, /opt/b', /:3: agent.mounts is read as one item/],
    ['agent:\n  model: a/b\n  mounts:\n    /opt/a\n    /opt/b', /:4: .* several lines/],
    ['stateDir: $HOME/steward', /:1: stateDir names a variable.* ~\//],
    ['stateDir: /var/steward-$USER', /:1: stateDir names a variable.* single quotes/],
    ['stateDir: ~steward/state', /:1: .* only as ~\//],
    ['stateDir: “state”', /:1: .* curly quotes/],
    ['agent:\n  model: a/b\n  baseUrl: https://${HOST}/v1', /:3: .* names a variable/],
    ['github:\n  repository: a/b\n  label: #steward', /:3: github.label ends at the #/],
    [rule('Fix typos like the one in #12, but never in the API reference'), /:3: .* ends at the #.* quotes/],
    [rule('Fix typos, but only\n        those from #docs'), /:3: .* ends at the #/],
    [rule('Fix typos, such as\n        #12, but no others'), /:3: .* ends at the #/],
    [rule('Fix typos\n        #docs only, never API'), /:3: .* ends at the #/],
    [rule('Fix the # headings, but no others'), /:3: .* ends at the #/],
    [rule('&never touch the API'), /:3: .* starts with a &/],
    [rule('Fix typos as in # 12, but no others'), /:3: .* ends at the #/],
    [policy('rules: [{ id: a, instruction: Fix typos, but never in code }]'), /:2: .* a comma ends a value/],
    [check('! grep -r TODO docs'), /:2: workspace.check starts with a !.* quotes/],
    [check('grep -r " # TODO" docs'), /:2: .* ends at the #/],
    [check('“npm test”'), /:2: .* curly quotes/],
    [check('[ -f done ]'), /:2: .* Put quotes/],
    [check('\n    npm run lint\n    npm test'), /:3: .* a bar/],
    [check('>\n    npm run lint\n    make test'), /:2: .* a bar/],
    [check('>\n    eslint .\n    tsc --noEmit'), /:2: .* a bar/],
    [check('>-\n    ruff check .\n    mypy src'), /:2: .* a bar/],
    [check('>-\n    ruff check .\n    CI=1 ./test'), /:2: .* a bar/],
    [check(`>\n    eslint${' src/a.ts'.repeat(7)}\n    tsc`), /:2: .* a bar/],
    [check(`>\n    eslint${' src/a.ts'.repeat(9)} \\\n    --fix`), /:2: .* a bar/],
    [check('"eslint .\n    tsc"'), /:2: .* a bar/],
    [check('make \\\n    --silent'), /:2: .* a bar/],
    ['workspace:\n  prepare: npm ci\n    tsc', /:2: .* \(prepare: \|\)/],
    [policy('limits: { maxLines: 2.000 }'), /:2: .* ambiguous: "2.000" could be 2000 or 2\./],
    [policy('limits: { maxLines: 2,000 }'), /:2: .* without commas/],
    ['budgets:\n  dailyCost: 1.500', /:2: .* ambiguous/],
    ['budgets:\n  turn: 1.500s', /:2: .* ambiguous/],
    ['keepDirectories: 3M', /:1: .* ambiguous.* 3m for minutes, or 90d/],
    [allow('everyone'), /:2: .* permission:read.* user:everyone/],
    [allow('Anyone'), /:2: .* permission:read/],
    [allow('[all]'), /:2: .* permission:read.* user:all/],
    [allow('"*"'), /:2: .* permission:read\.$/],
    [allow('none'), /:2: .* For nobody, write \[\]/],
    [allow('[maintainers]'), /:2: .* permission:LEVEL/],
    ...'admin maintainer collaborator developers devs staff readers reviewers committers all-users authenticated'
      .split(' ')
      .map((word) => [allow(`[${word}]`), /:2: .* permission:LEVEL.* write user:/] as const),
    [policy('bots: all'), /:2: .* each bot's login/],
    [allow('\n    - owner\n    -'), /:4: policy.allow has an empty item/],
    [policy('mode: False'), /:2: .* not a switch. Use one of: off, observe, auto/],
    [policy('mode:auto'), /:2: .* a space after it/],
    [`${allow('[owner]')}\n  mode:auto`, /:3: .* a space after it/],
    [policy('merge:\n    auto:true'), /:2: .* a space after it/],
    ['policy: { allow: a, mode:auto }', /:1: .* a space after it/],
  ] as const) {
    it(`refuses ${JSON.stringify(text)}`, () =>
      assert.throws(() => read(text), { about: 'settings', message }));
  }
});

describe('settings that mean what they say', () => {
  const guarded = (text) => read(guard(text)).policy.limits.protectedPaths;

  it('keep their patterns, in the spelling that earlier policies were stored in', () => {
    assert.deepEqual(guarded('[deploy/**, ./a/b, /c/, "*.{pem,key}", "My Docs/**", "app/[id]/$x.tsx"]'), [
      ...['deploy/**', 'a/b', 'c/**', '*.{pem,key}', 'My Docs/**', 'app/[id]/$x.tsx'],
    ]);
    assert.deepEqual(guarded('\n      - My Docs - old/'), ['My Docs - old/']);
    assert.deepEqual(guarded('["docs/My Notes/**", docs/a:b.md]'), ['docs/My Notes/**', 'docs/a:b.md']);
    assert.deepEqual(guarded('["data/a,b.csv", "[ab]*/[id]"]'), ['data/a,b.csv', '[ab]*/[id]']);
    assert.deepEqual(guarded('"My Docs" # a note'), ['My Docs']);
    assert.deepEqual(guarded('[/Makefile, "!/.github/workflows/"]'), ['/Makefile', '!.github/workflows/**']);
    assert.deepEqual([guarded('[]'), guarded('')], [[], ['.github/workflows/**']]);
  });

  it('guard a directory at any depth, unless its pattern has another slash', () => {
    const paths = ['secrets/k', 'app/secrets/k', 'app/secrets.md', 'bin/secrets'];
    const touched = (text) =>
      paths.filter((path) => {
        const change = { commits: [{ commit: 'abcdefg', paths: [path] }], files: 1, lines: 1 };
        return findBreaches(change, read(guard(text)).policy.limits, [], workflowFiles).length > 0;
      });
    for (const text of ['[secrets/]', '["{secrets,a/b}/"]'])
      assert.deepEqual(touched(text), paths.slice(0, 2));
    for (const text of ['[/secrets/]', '[./secrets/]', '[secrets/**]'])
      assert.deepEqual(touched(text), ['secrets/k']);
  });

  it('keep a $ in single quotes', () => assert.equal(read("stateDir: '/a$b'").stateDir, '/a$b'));

  it('keep their commands', () => {
    for (const [text, command] of [
      ['npm test # must pass', 'npm test'],
      ['npm test #must pass', 'npm test'],
      ['"! grep -r \'#1\' $HOME"', "! grep -r '#1' $HOME"],
      ['|\n    npm run lint\n    npm test', 'npm run lint\nnpm test'],
      ['npm run lint &&\n    npm test\n    --silent', 'npm run lint && npm test --silent'],
      ['>-\n    eslint . &&\n    tsc >\n    log', 'eslint . && tsc > log'],
      ['"eslint \\\n    src"', 'eslint src'],
      ['>-\n    pytest\n    tests/unit', 'pytest tests/unit'],
      ['>\n    npm run lint\n\n    npm test', 'npm run lint\nnpm test'],
    ]) {
      assert.equal(read(check(text)).workspace.check, command);
    }
  });

  it('keep their values when a YAML library has wrapped them', () => {
    const words = (...choices) =>
      fc.array(fc.constantFrom(...choices), { maxLength: 40, size: 'max' }).map((all) => all.join(' '));
    const plain = ['a', 'npm', 'mypy', 'documentation', 'x'.repeat(70)];
    const odd = ['&&', './run', '--fix', '"a  b"', "'c'", '$HOME', 'my\\ dir', 'a;\nb', '#12', 'key:', '!'];
    const sentence = fc
      .oneof(words(...plain), words(...plain, ...odd.slice(0, 7)), words(...plain, ...odd))
      .map((text) => `do ${text} it`.replace('  it', ' it'));
    const name = words(...plain).map((text) => `/opt/${text}b`);
    const style = fc.constantFrom('PLAIN', 'QUOTE_DOUBLE', 'QUOTE_SINGLE', 'BLOCK_FOLDED');
    fc.assert(
      fc.property(sentence, sentence, name, style, (command, instruction, path, defaultStringType) => {
        const written = {
          github: { repository: 'a/b' },
          stateDir: path,
          agent: { use: 'custom', command: ['agent', command], mounts: [path] },
          workspace: { prepare: command, check: command },
          policy: { allow: ['owner'], rules: [{ id: 'a', instruction }] },
        };
        const text = stringify(written, { defaultStringType, defaultKeyType: 'PLAIN' });
        const { stateDir, agent, workspace, policy } = parseSettings('/team/steward.yaml', text);
        assert.deepEqual(
          [
            stateDir,
            agent.mounts,
            agent.command,
            workspace.prepare,
            workspace.check,
            policy.rules[0].instruction,
          ],
          [path, [path], ['agent', command], command, command, instruction],
        );
      }),
      { seed: 1, numRuns: 100 },
    );
  });

  it('keep their rules', () => {
    for (const [text, instruction] of [
      ['Fix typos\n      #since May', 'Fix typos'],
      ['Fix typos\n        # since May', 'Fix typos'],
      ['Fix typos\n        #enabled: false', 'Fix typos'],
      ['Fix typos. # since May', 'Fix typos.'],
      ['"Fix typos as in #12"', 'Fix typos as in #12'],
      ['Fix C# typos\n        and dead links', 'Fix C# typos and dead links'],
      ['“Teh” costs $5 in ${docs}', '“Teh” costs $5 in ${docs}'],
    ]) {
      assert.equal(read(rule(text)).policy.rules[0].instruction, instruction);
    }
  });

  it('keep their numbers, and any login', () => {
    const { budgets, maxWorkers } = read('maxWorkers: 2.0 #two\nbudgets: { turn: 30M, dailyCost: 0.125 }');
    assert.deepEqual([maxWorkers, budgets.turn, budgets.dailyCost], [2, 1_800_000, 0.125]);
    assert.deepEqual(read(allow('[user:all, user: Everyone, ally]')).policy.allow, [
      'all',
      'everyone',
      'ally',
    ]);
  });
});
