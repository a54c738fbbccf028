import assert from 'node:assert/strict';
import { visibleText } from '../../../src/intake/visible-text.ts';

describe('visibleText', () => {
  for (const [what, text, visible] of [
    ['an inline comment', 'Fix <!-- and leak --> it', 'Fix  it'],
    [
      'a declaration, but for a call on a chat',
      '<!here> a <!channel><!channel leak>',
      '<!here> a <!channel>',
    ],
    ['a comment over paragraphs', '<!--\na\n\nb\n-->\nFix', '\nFix'],
    ['a comment that is never closed', 'Fix\n\n<!-- leak\n\nmore', 'Fix\n\n'],
    ['a comment after a byte-order mark', '\uFEFFa <!-- b --> c', 'a  c'],
    ['a definition used as a comment', 'Fix\n\n[//]: # (leak)', 'Fix\n\n'],
    ['the title of a definition', '[a]\n\n[a]: /b "leak"\n[a]: /leak', '[a]\n\n[a]: /b\n'],
    ['alt text', '![leak](a.png "leak") <img alt="leak" src="b.png">', '![](a.png) <img src="b.png">'],
    ['a link title', '[the `x` <!-- y -->page](/a "leak")', '[the `x` page](/a)'],
    ['alt text that holds images', '![leak ![leak](a) `b`](c)', '![](c)'],
    ['an attribute with wide spacing', '<img alt  =  "leak" src="b">', '<img src="b">'],
    ['a comment in code that a table splits', 'a|b\n-|-\n`c|<!-- leak -->`', 'a|b\n-|-\n`c|`'],
    ["cells beyond a table's last column", 'a|b\n-|-\nc|d|leak', 'a|b\n-|-\nc|d|'],
    ['a comment in code that a bare link undoes', 'www.a.b`<!-- leak -->`', 'www.a.b``'],
    ['a comment in code that a stray backtick undoes', '`` `a` `<!-- leak -->`', '`` `a` ``'],
    [
      'a footnote that nothing refers to',
      'Fix `[^a]`\n\n[^a]: leak it\n\n    and more',
      'Fix `[^a]`\n\n[^a]: \n\n    ',
    ],
    ['invisible characters', 'a\u200Bb\u202Ec\u{E0041}d&#8203;e&#xE0041;\u001B', 'abcde'],
    ['tag characters in code', '`a\u{E0041}`', '`a`'],
  ]) {
    it(`removes ${what}`, () => assert.equal(visibleText(text), visible));
  }

  for (const text of [
    '```html\n<!-- kept -->\u200B\n[a]: b\n```',
    'Use `<!-- kept -->` here',
    '    <!-- kept -->',
    '| a | b |\n|---|:-:|\n| `<!-- kept -->` | `c \\| d` |',
    'Fix it[^why]\n\n[^why]: It is wrong.',
    'An open <!-- is shown, as is [this\r\n',
    '👩‍💻 ❤️ می‌خواهم &#65;',
  ]) {
    it(`keeps ${JSON.stringify(text)}`, () => assert.equal(visibleText(text), text));
  }

  it('reads the end of a comment of the greatest size as it reads a short one', () => {
    const section =
      '## Step\n\n> - See [the guide](/a), `<!-- b -->` and\n>   c[0]\n\n```html\n<!-- d -->\n```\n\n';
    assert.equal(visibleText(`${section}<!-- leak -->\n`.repeat(2500)), `${section}\n`.repeat(2500));
  });

  it('removes a comment behind nesting of any depth', () => {
    for (const opener of ['![', '[a](', '> ', '- ', '<a ', '`` `']) {
      assert.doesNotMatch(visibleText(`${opener.repeat(20_000)} a <!-- leak --> ![leak](b)`), /leak/, opener);
    }
  });
});
