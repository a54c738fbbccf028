import assert from 'node:assert/strict';
import { overruled, parseRepositoryFile, withRepositoryFile } from '../../../src/config/repository-file.ts';
import { findBreaches } from '../../../src/policy/limits.ts';

const parse = (text: string | Buffer) =>
  parseRepositoryFile({ commit: '', bytes: Buffer.from(text) }, 'steward');
const operator = {
  workspace: { check: 'make check', timeout: 600_000, env: { CI: 'true' } },
  conventions: { draft: true },
  limits: {
    protectedPaths: ['deploy/**', '!deploy/notes.md', '!.steward.yaml'],
    maxFiles: 100,
    maxLines: 2000,
  },
};
const full = `workspace:
  prepare: npm ci
  check: "true"
  timeout: 2h
  env: { CI: "false", COLOR: never }
conventions: { draft: false, labels: [bot] }
policy:
  limits: { maxFiles: 5, maxLines: 9000, protectedPaths: ["*.md"] }
`;

describe('.steward.yaml', () => {
  it('fills what the operator left open and tightens, and changes nothing else', () => {
    assert.deepEqual(withRepositoryFile(operator, parse(full)), {
      workspace: {
        prepare: 'npm ci',
        check: 'make check',
        timeout: 600_000,
        env: { CI: 'true', COLOR: 'never' },
      },
      conventions: { draft: true, labels: ['bot'] },
      limits: { protectedPaths: [...operator.limits.protectedPaths, '*.md'], maxFiles: 5, maxLines: 2000 },
    });
    assert.deepEqual(overruled(operator, parse(full)), [
      ...['workspace.check', 'workspace.timeout', 'workspace.env.CI', 'conventions.draft', 'limits.maxLines'],
    ]);
  });

  it('is protected, whatever is lifted', () => {
    const change = {
      commits: [{ commit: 'c1', paths: ['.Steward.yaml', '.steward.yml', 'docs/.steward.yaml'] }],
    };
    assert.deepEqual(findBreaches(change, operator.limits, [], []), [
      'Commit c1 touches protected paths: `.Steward.yaml`, `.steward.yml`.',
    ]);
  });

  it('reads the same as Windows saves it, with `limits` alone, or with nothing in it', () => {
    assert.deepEqual(parse(`\uFEFF${full.replaceAll('\n', '\r\n')}`), parse(full));
    assert.deepEqual(parse(full.replace('policy:\n  ', '')), parse(full));
    assert.deepEqual(withRepositoryFile(operator, parse('# Nothing yet\n')).limits, operator.limits);
  });

  const laughs = Array.from({ length: 9 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`);
  for (const [text, message] of [
    ['\npolicy:\n  allow: [outsider]', /:3: policy.allow can be set only by whoever runs Steward/],
    ['agent:\n  hosts: [example.test]', /:1: agent can be set only by/],
    ['workspace:\n  mounts: [/etc]', /:2: workspace.mounts is not a setting/],
    ['limits:\n  generated: ["**"]', /:2: limits.generated can be set only by/],
    ['limits:\n  protectedPaths:\n    - a/**\n    - "!deploy/**"', /:4: limits.protectedPaths cannot lift/],
    ['limits: { maxFiles: 1 }\npolicy: { limits: { maxLines: 1 } }', /:1: limits is given under policy too/],
    [
      'workspace:\n  env:\n    HTTPS_PROXY: http://example.test',
      /:3: workspace.env.HTTPS_PROXY is set by the sandbox/,
    ],
    ['conventions:\n  labels: [Steward]', /:2: conventions.labels holds "Steward", the label that asks/],
    ['workspace:\n  chek: npm test', /:2: .*Did you mean check/],
    ['workspace:\n\tcheck: npm test', /:2: .*tab/],
    [['a0: &a0 x', ...laughs].join('\n'), /:4: This is more than 20 aliases/],
    ['workspace: &w\n  env: *w', /:2: /],
    ['['.repeat(16_000), /more than 500 lists/],
    [Buffer.from('\uFEFFworkspace:', 'utf16le'), /is not UTF-8/],
  ] as const) {
    it(`is refused with ${message.source}`, () => {
      assert.throws(() => parse(text), { name: 'FaultyRepositoryFile', message });
    });
  }
});
