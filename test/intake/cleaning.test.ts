import assert from 'node:assert/strict';
import { visibleText } from '../../src/intake/cleaning.ts';

describe('visibleText', () => {
  for (const [what, text, visible] of [
    ['an inline comment', 'Fix <!-- and leak --> it', 'Fix  it'],
    ['a comment over paragraphs', '<!--\na\n\nb\n-->\nFix', '\nFix'],
    ['a comment that is never closed', 'Fix\n\n<!-- leak\n\nmore', 'Fix\n\n'],
    ['a comment after a byte-order mark', '\uFEFFa <!-- b --> c', 'a  c'],
    ['a definition used as a comment', 'Fix\n\n[//]: # (leak)', 'Fix\n\n'],
    ['the title of a definition', '[a]\n\n[a]: /b "leak"\n[a]: /leak', '[a]\n\n[a]: /b\n'],
    ['alt text', '![leak](a.png "leak") <img alt="leak" src="b.png">', '![](a.png) <img src="b.png">'],
    ['a link title', '[the `x` <!-- y -->page](/a "leak")', '[the `x` page](/a)'],
    ['invisible characters', 'a\u200Bb\u202Ec\u{E0041}d&#8203;e&#xE0041;\u001B', 'abcde'],
    ['tag characters in code', '`a\u{E0041}`', '`a`'],
  ]) {
    it(`removes ${what}`, () => assert.equal(visibleText(text), visible));
  }

  for (const text of [
    '```html\n<!-- kept -->\u200B\n[a]: b\n```',
    'Use `<!-- kept -->` here',
    '    <!-- kept -->',
    'An open <!-- is shown, as is [this\r\n',
    '👩‍💻 ❤️ می‌خواهم &#65;',
  ]) {
    it(`keeps ${JSON.stringify(text)}`, () => assert.equal(visibleText(text), text));
  }
});
