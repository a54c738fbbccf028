import assert from 'node:assert/strict';
import fc from 'fast-check';
import { visibleText } from '../../../src/intake/visible-text.ts';
import { parseCommand } from '../../../src/intake/commands.ts';
import { toContent } from '../../../src/platforms/slack/incoming-text.ts';
import { splitIntoParts } from '../../../src/platforms/slack/outgoing-text.ts';

describe("Markdown as Slack's markup", () => {
  it('keeps headings, emphasis, links and code readable', () => {
    const markdown =
      '## The **plan**\n**Bold** ~~old~~ [the guide](https://a.example/?a&b), (https://a.example/pulls/1).\n`a **b** https://c.example`\n````ts\nif (a < b) "```";\n````';
    assert.deepEqual(splitIntoParts(markdown), [
      '*The plan*\n*Bold* ~old~ <https://a.example/?a&amp;b|the guide>, (<https://a.example/pulls/1>).\n`a **b** https://c.example`\n```\nif (a &lt; b) "`\u200B``";\n```',
    ]);
  });

  it('keeps the stars of a pattern or a power, and links within emphasis', () => {
    const plain = 'Only docs/** and src/**/*.ts, **/*.md or **/a/**. 2**8 ** 4**2, ~~';
    assert.deepEqual(
      splitIntoParts(`${plain}\n# Leave docs/** alone\n**a**, (**see https://a.example <b>**)`),
      [`${plain}\n*Leave docs/** alone*\n*a*, (*see <https://a.example> &lt;b&gt;*)`],
    );
  });

  it('closes a block of code at the end of a message, and opens it again in the next', () => {
    const parts = splitIntoParts(`\`\`\`\n${'line\n'.repeat(1000)}\`\`\`\nDone.`);
    assert.deepEqual(
      parts.map((part) => part.replace(/(line\n)+/, '…')),
      ['```\n…```', '```\n…```\nDone.'],
    );
  });

  it('always fits, loses no word, and has angle brackets only around links', () => {
    const piece = fc.constantFrom(
      ...'< > & <!channel> <@U1> | [ ]( ) https://a.example/ ` ``` ** # 😀 zz'.split(' '),
      ' ',
      '\n',
    );
    const property = fc.property(
      fc.array(piece, { maxLength: 30 }),
      fc.constantFrom(1, 300),
      (pieces, times) => {
        const said = `${pieces.join('')} `.repeat(times);
        const parts = splitIntoParts(said);
        for (const part of parts) {
          assert.ok(part.length <= 2900 && part.trim() !== '' && part.isWellFormed());
          assert.doesNotMatch(part.replace(/<https?:\/\/[^<>]*>/g, ''), /[<>]/);
        }
        // What follows an opening fence names the language, which Slack has no place for.
        if (!said.includes('```'))
          assert.equal(toContent(parts.join(''), 'U0').text.split('z').length, said.split('z').length);
      },
    );
    fc.assert(property, { seed: 20, numRuns: 200 });
  });
});

describe("Slack's markup as Markdown", () => {
  const read = (markup) => toContent(markup, 'U0').text;

  it("ends a quote with its line, so that what follows is its writer's own", () => {
    const text = read('&gt; One\n&gt; two\n<@U0> stop');
    assert.equal(text, '> One\n> two\n\n@steward stop');
    assert.deepEqual(parseCommand(text, ['steward']), { name: 'stop', note: '' });
  });

  it('hides nothing from the models that its readers see', () => {
    const text = read('Fix this:\n&lt;?php echo 1;\n&lt;!-- TODO --&gt; and `&lt;!-- that`');
    assert.equal(visibleText(text), 'Fix this:\n\\<?php echo 1;\n\\<!-- TODO --> and `<!-- that`');
  });

  it('leaves code, and a quote of all the rest, as they are', () => {
    assert.equal(read('```\n&gt; a\nb\n```'), '```\n> a\nb\n```');
    assert.equal(parseCommand(read('&gt;&gt;&gt; One\n<@U0> stop'), ['steward']), undefined);
  });
});
