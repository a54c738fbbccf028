import assert from 'node:assert/strict';
import { allowedBases } from '../../../src/policy/bases.ts';
import { changesFor } from '../../../src/policy/mandate.ts';
import { findSizeExcesses } from '../../../src/policy/size.ts';
import { policy } from '../domain/samples.ts';

const { limits } = policy;
/** A key of two paths is a rename. */
const change = (byFile: Record<string, number>, files = 1) => ({
  commits: [],
  files,
  lines: Object.values(byFile).reduce((sum, lines) => sum + lines),
  linesByFile: Object.entries(byFile).map(([paths, lines]) => ({ paths: paths.split(' '), lines })),
});

describe('the size limits', () => {
  it('allow exactly 100 files and 2,000 lines', () => {
    assert.deepEqual(findSizeExcesses(change({ a: 2000 }, 100), limits), []);
    assert.deepEqual(findSizeExcesses(change({ a: 2001 }, 101), limits), [
      'It changes 101 files; the limit is 100.',
      'It changes 2001 lines; the limit is 2000.',
    ]);
  });

  it("count no line of the usual lock files, in any folder, nor of what the base's attributes mark", () => {
    const locks = { 'package-lock.json': 4000, 'crates/a/Cargo.lock': 4000, 'go.sum': 4000, 'api.ts': 3000 };
    assert.deepEqual(findSizeExcesses(change(locks), limits, new Set(['api.ts'])), []);
    assert.deepEqual(findSizeExcesses(change(locks), limits), [
      'It changes 3000 lines, beside 12000 in generated files; the limit is 2000.',
    ]);
  });

  it("take the operator's list in place of the usual one, and count a file that only moves into it", () => {
    const isOver = (paths, generated) =>
      findSizeExcesses(change({ [paths]: 4000 }), { ...limits, generated }).length > 0;
    assert.deepEqual(
      [
        isOver('gen/a.ts', ['gen/**']),
        isOver('yarn.lock', ['gen/**']),
        isOver('yarn.lock', []),
        isOver('gen/own.ts', ['gen/**', '!gen/own.ts']),
        isOver('src/a.ts gen/a.ts', ['gen/**']),
      ],
      [false, true, true, true, true],
    );
  });

  it('are news to a ticket when the operator changes that list', () => {
    const mandate = { candidate: { kind: 'message', addressed: true }, strength: 'explicit', rules: [] };
    const under = (generated) => ({
      policy: { ...policy, limits: { ...limits, generated } },
      standing: 'allowed',
    });
    assert.deepEqual(changesFor(mandate, under(undefined), under(undefined), []), []);
    assert.match(
      changesFor(mandate, under(undefined), under(['gen/**']), [])[0],
      /generated changed .* to gen/,
    );
  });
});

describe('the bases that a request may name', () => {
  it("are the usual release branches, and nobody's work in progress", () => {
    const usual = [
      'release/1.x',
      'release-2.4',
      'releases/v3',
      'v1',
      '3.12',
      '1.x',
      '7-1-stable',
      'REL_16_STABLE',
    ];
    const others = [
      'feature/v2',
      '123-fix-a-bug',
      'gh-pages',
      'production',
      'steward/T-1-release-abcd',
      'maintainer',
    ];
    assert.deepEqual([...usual, ...others].filter(allowedBases({})), usual);
  });

  it('are only the listed ones where there is a list', () => {
    const isAllowed = allowedBases({ bases: ['*', '!production'] });
    assert.deepEqual(['feature/x', 'production'].filter(isAllowed), ['feature/x']);
    assert.equal(allowedBases({ bases: [] })('release/1.x'), false);
  });
});
