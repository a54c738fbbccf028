import assert from 'node:assert/strict';
import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { githubText } from '../../../src/platforms/github/text.ts';

const { safeBody, safePullBody, safeTitle } = githubText;

const pieces = [
  ...['@owner', '@acme/core', '&#64;owner', '&commat;owner', '\\@owner', '@', 'owner', '_', '*', '\\'],
  ...['fixes', 'Closes:', '#1', 'acme/docs#1', '<!-- steward:k1 -->', '<!--', '-->', '<pre>', '<', '!'],
  ...['`', '``', '```', '~~~', '\n', '\n\n', '\r\n', ' ', '    ', '> ', '- ', '[', ']', '](x)', '|', '😀'],
];
const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 25, size: 'max' }).map((all) => all.join(''));
const nodesIn = (node) => [node, ...(node.children ?? []).flatMap(nodesIn)];

function assertInert(body) {
  const tree = fromMarkdown(`${body}\n\nThe end`);
  for (const { type, value } of nodesIn(tree)) {
    assert.ok(type !== 'html' && type !== 'image', `${type} in ${JSON.stringify(body)}`);
    if (type === 'text') assert.doesNotMatch(value, /(?<![a-z\d])@\w|\b(fixes|closes):?\s+[\w/]*#\d/i);
  }
  assert.equal(tree.children.at(-1).children?.[0].value, 'The end');
}

describe('outgoing text', () => {
  it('pings nobody, closes nothing, hides nothing and leaves nothing open', () => {
    fc.assert(
      fc.property(texts, (text) => assertInert(safeBody(text))),
      { seed: 1, numRuns: 2000 },
    );
  });

  it('stays so wherever it is cut', () => {
    const property = fc.property(texts, fc.nat(60), (text, shift) => {
      const body = safeBody(`${'x'.repeat(57_500 + shift)} ${text.replaceAll('\n', ' ').repeat(10)}`);
      assert.ok(body.length < 58_000 && body.isWellFormed());
      assertInert(body);
    });
    fc.assert(property, { seed: 2, numRuns: 25 });
  });

  it('reads the same to a person', () => {
    const text = 'Thanks @owner, this fixes #1 <b>now</b>';
    assert.equal(safeBody(text).replaceAll('\u200B', ''), text);
  });

  it('leaves code, addresses and links as written', () => {
    const text = '`@a`, me@example.com, <https://example.com>\n\n```ts\n@Input() // fixes #1 <!-- x -->\n```';
    assert.equal(safeBody(text), text);
  });

  it('does not trust code that GitHub reads differently', () => {
    for (const text of [
      'a | b\n-|-\n`x | @owner`',
      'https://example.com/`x @owner`',
      'a | b\n-|-\n2) c\n\n    @owner',
      '`` `a` `b @owner`',
      `${'`'.repeat(81)} @owner ${'`'.repeat(81)}`,
      `${'- '.repeat(100)}    @owner`,
      '[^1]: a\n\n    @owner',
    ]) {
      assert.doesNotMatch(safeBody(text), /(?<!\[\u200B[^]*)@owner/, text);
    }
  });

  it('leaves the code in the cells of a table as written', () => {
    const text = '| a | b |\n|-|-|\n| `@Input()` | `List<T>` |';
    assert.equal(safeBody(text), text);
  });

  it('closes nothing from the code of a description, which may become a commit message', () => {
    assert.doesNotMatch(safePullBody('`fixes #1`'), /fixes/);
  });

  it('fits even when defusing makes it longer', () => {
    assert.ok(safeBody('@a '.repeat(30_000)).length < 60_000);
  });

  it('makes a title one short, inert line', () => {
    const title = safeTitle(`Fixes #1\n@owner ${'😀'.repeat(300)}`);
    assert.doesNotMatch(title, /Fixes|\n|@owner/);
    assert.ok(title.length <= 256 && title.isWellFormed());
  });
});
