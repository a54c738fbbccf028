import assert from 'node:assert/strict';
import fc from 'fast-check';
import picomatch from 'picomatch';
import { deepestPath, globFault, granting, guarding, longestPath } from '../../../src/policy/globs.ts';

const joined = (parts, separator, minLength, maxLength) =>
  fc.array(parts, { minLength, maxLength, size: 'max' }).map((all) => all.join(separator));

describe('globs', () => {
  it('grant what a plain glob library matches from the root, and guard at least that', () => {
    const name = joined(fc.constantFrom('a', 'b', '.md', '-', ' x'), '', 1, 2);
    const piece = fc.constantFrom('a', 'b', '.md', '*', '?', '[ab]', '{a,b}', '@(a|-)');
    const segment = fc.oneof(
      fc.constant('**'),
      joined(piece, '', 1, 2).filter((text) => text !== '**'),
    );
    // Left out are the forms that picomatch reads as a regular expression's.
    const pattern = joined(segment, '/', 1, 3).filter((text) => !/\*\/\*\*$|\*\*\/\*\*|\)[?*]/.test(text));
    fc.assert(
      fc.property(pattern, fc.array(joined(name, '/', 1, 4), { minLength: 20 }), (glob, paths) => {
        const expected = paths.filter((path) => picomatch([glob, `${glob}/**`], { dot: true })(path));
        assert.deepEqual(paths.filter(granting(glob)), expected);
        assert.deepEqual(expected.filter(guarding(glob)), expected);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  // Nothing is timed. A matcher that backtracks over twenty wildcards would never give these answers.
  it('answer for the largest patterns and names that nearly match', () => {
    const wildcard = fc.constantFrom('*a', '*?', '*[ab]', '*aa', '**a');
    const inName = fc.record({
      glob: joined(wildcard, '', 20, 50).map((text) => `${text}*`),
      path: fc.integer({ min: 200, max: longestPath - 1 }).map((length) => 'a'.repeat(length)),
    });
    const acrossNames = fc.record({
      glob: joined(fc.constantFrom('**/a*', '**/*', '**/*a*a'), '/', 20, 35).map((text) => `${text}/**/*`),
      path: fc.integer({ min: 2, max: 39 }).map((length) => `${'a'.repeat(length)}/`.repeat(deepestPath - 1)),
    });
    fc.assert(
      fc.property(fc.oneof(inName, acrossNames), ({ glob, path }) => {
        for (const matches of [granting(`${glob}z`), guarding(`${glob}z`)]) {
          assert.deepEqual([matches(`${path}y`), matches(`${path}z`)], [false, true]);
        }
      }),
      { seed: 1, numRuns: 40 },
    );
  });

  it('take any text as a pattern or a name', () => {
    const text = joined(fc.constantFrom(...'ab/.*?[]{}()|,!#\\^$+@-: \n\0\uE000é'), '', 1, 12);
    fc.assert(
      fc.property(text, text, (glob, path) => {
        assert.equal(typeof guarding(glob)(path), 'boolean');
        assert.equal(typeof granting(glob)(path), 'boolean');
      }),
      { seed: 1, numRuns: 2000 },
    );
  });

  it('grant nothing and guard everything by a pattern beyond the bounds', () => {
    for (const glob of ['{a,b}'.repeat(40), '*'.repeat(1e6), '+(a|aa)', 'v{1..3}']) {
      assert.ok(globFault(glob));
      assert.deepEqual([granting(glob)('aa'), guarding(glob)('aa')], [false, true]);
    }
  });
});
