import assert from 'node:assert/strict';
import { findAddressee } from '../../../src/intake/mentions.ts';

const cases = {
  steward: [
    '@steward-bot fix it',
    'Over to (@STEWARD-BOT), thanks',
    'Ask @steward-bot.',
    '**@steward-bot** and @owner',
    '_@steward-bot_ look',
    '- [ ] @steward-bot[bot] look',
    '> quoted\n\n@steward-bot do that',
    '<code>x</code> @steward-bot',
    '<!-- use <code> tags -->\n@steward-bot',
  ],
  others: ['@steward-bot-staging go', '@steward-bot_x', '@steward-bot/team', '@acme/steward-bot', '@owner?'],
  nobody: [
    '',
    '> @steward-bot fix the test\n\nThanks!',
    '> quoted\n@steward-bot is still in the quote',
    'Write `@steward-bot fix`',
    '```\n@steward-bot fix\n```',
    '    @steward-bot fix',
    'Write <code>@steward-bot</code>',
    '[@steward-bot](https://example.com)',
    'https://example.com/?who=@steward-bot',
    'Hello <!-- @steward-bot -->',
    '<!--\n\n@steward-bot',
    'me@steward-bot.example',
    '@steward-bot.example',
  ],
};

describe('addresseeOf', () => {
  for (const [addressee, texts] of Object.entries(cases)) {
    for (const text of texts) {
      it(`finds ${addressee} in ${JSON.stringify(text)}`, () => {
        assert.equal(findAddressee(text, ['steward-bot']), addressee);
      });
    }
  }

  it('knows any of its handles, in any case', () => {
    assert.equal(findAddressee('@steward go', ['steward[bot]', 'Steward']), 'steward');
  });

  it('finds a mention after long runs of punctuation', () => {
    for (const unit of ['>', '*a_ ', '[', '[a](', 'a <!--', '- ']) {
      const text = `${unit.repeat(30_000 / unit.length)}\n\n@steward-bot look`;
      assert.equal(findAddressee(text, ['steward-bot']), 'steward', unit);
    }
  });
});
