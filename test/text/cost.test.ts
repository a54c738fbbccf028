import assert from 'node:assert/strict';
import fc from 'fast-check';
import { grown, runs, type Shape, shapes } from './grammar.ts';
import { readers } from './readers.ts';

/** The last is GitHub's limit for a comment. */
const sizes = [8192, 32_768, 262_144];

/** Microseconds of CPU time, which other processes do not add to. */
function costOf(work: () => unknown) {
  const before = process.cpuUsage();
  work();
  const { user, system } = process.cpuUsage(before);
  return user + system;
}

/**
 * The slowest readers take about 2 µs a character on the densest text, and a quadratic one takes hundreds. A text
 * grows only while it is costly, which keeps the test quick, and the best of three tries counts.
 */
function assertLinear(name: string, textOfSize: (size: number) => string) {
  for (const size of sizes) {
    const text = textOfSize(size);
    const costsUnder = (limit: number) => costOf(() => readers[name](text)) < limit;
    const cheap = (size * size) / 20_000;
    const cost = costOf(() => readers[name](text));
    if (cost < cheap) return;
    const limit = 200_000 + 20 * size;
    assert.ok(
      cost < limit || costsUnder(limit) || costsUnder(limit),
      `${name}: ${cost} µs for ${size} characters`,
    );
  }
}

/** One for each way in which a reader could go over the same text again and again. */
const hardShapes: Shape[] = [
  { opener: '![', middle: 'a', closer: '](b)' },
  { opener: '[', middle: 'a', closer: ']', after: '\n\n[a]: b' },
  { opener: '[a](', after: ')' },
  { opener: '[a](b "', after: ')' },
  { opener: '[a]: b\n' },
  { opener: '- ', middle: 'a', closer: '\n' },
  { opener: '>', middle: 'a', closer: '\nb' },
  { opener: '> # a\nb\n' },
  { opener: 'a <!--', after: '>' },
  { opener: `<a b='<a b="`, before: 'a' },
  { opener: '`a` @a T-1 ' },
  { opener: ' ', before: 'fixes', after: 'a' },
  { opener: '中文字符', before: 'https://' },
  { opener: '\u0301\u0316', before: 'a' },
  { opener: ';#', before: '\x1b[' },
  { opener: 'a' },
];

describe('the cost of reading text', () => {
  for (const name of Object.keys(readers)) {
    it(`is linear for ${name}`, () => {
      const property = fc.property(shapes, (shape) => assertLinear(name, (size) => grown(shape, size)));
      const examples = hardShapes.map((shape): [Shape] => [shape]);
      fc.assert(property, { ...runs(40), examples, endOnFailure: true });
    });
  }

  it('is linear for runs of backticks that all differ in length', () => {
    const stairs = (size) =>
      Array.from({ length: Math.sqrt(2 * size) }, (_, run) => '`'.repeat(run)).join('a');
    for (const name of Object.keys(readers)) assertLinear(name, stairs);
  });
});
