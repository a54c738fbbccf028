import assert from 'node:assert/strict';
import fc from 'fast-check';
import { fromMarkdown } from 'mdast-util-from-markdown';
import { githubText } from '../../../src/platforms/github/text.ts';

const { safeBody, safeCommitMessage, safePullBody, safeTitle } = githubText;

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
    assert.equal(safePullBody('`fixes #1`'), '`fixes issue #1`');
  });

  it('puts no unseen character into a commit message or a title, and changes only what would ping or close', () => {
    const kept = [
      'Bump @types/node, and use `@Input()`',
      'fix(#12): see https://example.com/@owner.x',
      'fix: https://example.com is down',
      'Signed-off-by: a[bot] <1+a[bot]@users.noreply.github.com>',
    ];
    const changed = {
      'Fixes: #1, closes acme/docs#2': 'Fixes: issue #1, closes issue acme/docs#2',
      'resolves https://github.com/acme/docs/issues/3':
        'resolves issue https://github.com/acme/docs/issues/3',
      'Thanks @owner and @Acme/core.': 'Thanks @ owner and @ Acme/core.',
    };
    for (const [text, expected] of [...kept.map((text) => [text, text]), ...Object.entries(changed)]) {
      for (const safe of [safeCommitMessage, safeTitle]) assert.equal(safe(text, 'acme/docs'), expected);
    }
  });

  it('leaves a commit message that it has made safe as it is', () => {
    const property = fc.property(texts, (text) => {
      const safe = safeCommitMessage(text);
      assert.equal(safeCommitMessage(safe), safe);
      assert.doesNotMatch(safe, /\u200B|\b(fixes|closes):?\s+[\w/]*#\d/i);
    });
    fc.assert(property, { seed: 3, numRuns: 1000 });
  });

  it('lets a fold through, with its code as written', () => {
    const text = '<details>\n<summary>The log</summary>\n\n```\n@Input() <b>\n```\n\n</details>\n\nAfter.';
    assert.equal(safeBody(text), text);
    assert.equal(
      safeBody('<details open><summary><b>Why</b> <img> @owner</summary>`@a`\n```\n</details>'),
      '<details open><summary>Why &lt;img> @\u200Bowner</summary>\n\n`@a`\n```\n</details>\n```\n\n</details>',
    );
    assert.doesNotMatch(safeBody('Use <details> here.\n</details>\n<details onclick="x">'), /<\/?details/);
  });

  it('lets nothing else through with a fold', () => {
    const tags = ['\n<details>', '\n<details><summary>', '</summary>', '</details>'];
    const folded = fc.array(fc.oneof(fc.constantFrom(...tags), fc.constantFrom(...pieces)), {
      maxLength: 20,
      size: 'max',
    });
    const property = fc.property(folded, (all) => {
      const body = safePullBody(all.join(''));
      const html = nodesIn(fromMarkdown(body)).filter(({ type }) => type === 'html');
      let [rest, depth] = [body, 0];
      for (const { value, position } of html.reverse()) {
        assert.match(value, /^(?:<\/details>|<details>(?:\n?<summary>[^<\n]*<\/summary>)?)$/);
        assert.doesNotMatch(value, /(?<![a-z\d])@\w/i);
        depth += value.startsWith('</') ? 1 : -1;
        rest = `${rest.slice(0, position.start.offset)}***${rest.slice(position.end.offset)}`;
      }
      assert.equal(depth, 0);
      assertInert(rest);
    });
    fc.assert(property, { seed: 4, numRuns: 1500 });
  });

  it("drops the comments of a description's template, but not those in code", () => {
    assert.equal(
      safePullBody('## Why\n<!-- Say why. -->\nSo.<!-- x --> `<!-- y -->`'),
      '## Why\n\nSo. `<!-- y -->`',
    );
  });

  it('fits even when defusing makes it longer', () => {
    assert.ok(safeBody('@a '.repeat(30_000)).length < 60_000);
  });

  it('makes a title one short, inert line', () => {
    const title = safeTitle(`Fixes #1\n@owner ${'😀'.repeat(300)}`);
    assert.doesNotMatch(title, /Fixes #|\n|@owner|\u200B/);
    assert.ok(title.length <= 256 && title.isWellFormed());
  });
});
