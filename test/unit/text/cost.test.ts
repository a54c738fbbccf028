import assert from 'node:assert/strict';
import fc from 'fast-check';
import { conversationPage, steeringPrompt } from '../../../src/prompts/index.ts';
import { message } from '../domain/samples.ts';
import { conversation, offered } from '../prompts/samples.ts';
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
 * The slowest readers take about 1 µs a character on the densest text, a tenth of what is allowed. A text
 * grows only while it is costly, which keeps the test quick, and the best of three tries counts.
 */
function assertLinear(name: string, textOfSize: (size: number) => string) {
  for (const size of sizes) {
    const text = textOfSize(size);
    const costsUnder = (limit: number) => costOf(() => readers[name](text)) < limit;
    const cheap = (size * size) / 50_000;
    const cost = costOf(() => readers[name](text));
    if (cost < cheap) return;
    const limit = 200_000 + 10 * size;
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
  { opener: 'ab', before: 'https://xn--' },
  { opener: 'a|b\n', before: 'a|b\n-|-\n' },
  { opener: '[^a]:', closer: '\n' },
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

  it('is linear for texts whose parts all differ', () => {
    const counted = (length, part) => Array.from({ length }, (_, index) => part(index)).join('');
    const texts = [
      (size) => counted(Math.sqrt(2 * size), (index) => `${'`'.repeat(index)}a`),
      (size) => counted(Math.sqrt(size), (index) => `${'  '.repeat(index)}- a\n`),
      (size) => counted(size / 20, (index) => `[${index}]: a\n[${index}]\n\n`),
      (size) => `https://${counted(size / 3, (index) => String.fromCharCode(0x4e00 + (index % 20_000)))}`,
    ];
    for (const name of Object.keys(readers)) for (const text of texts) assertLinear(name, text);
  });

  it('does not add up over a flood of long posts, for a page of the discussion or for a prompt', () => {
    const posts = Array(200).fill(grown({ opener: '- a\n' }, 100_000));
    assert.ok(costOf(() => conversationPage(conversation(...posts), 1)) < 3_000_000);
    const inputs = posts.map((text) => offered(message({ text }), 'context'));
    assert.ok(costOf(() => steeringPrompt(inputs)) < 3_000_000);
  });
});
