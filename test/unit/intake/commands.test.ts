import assert from 'node:assert/strict';
import { parseCommand, ticketsNamed } from '../../../src/intake/commands.ts';

const parse = (text) => parseCommand(text, ['steward-bot']);

describe('parseCommand', () => {
  it('reads the first line and keeps the rest as a note', () => {
    assert.deepEqual(parse('@steward-bot stop\r\n\r\nwrong issue'), { name: 'stop', note: 'wrong issue' });
  });

  it('allows any case, a please, punctuation and a ticket', () => {
    assert.deepEqual(parse('\n@Steward-Bot, please RETRY t-12.'), {
      name: 'retry',
      ticket: 'T-12',
      note: '',
    });
    assert.deepEqual(parse('Status, @steward-bot?'), { name: 'status', note: '' });
  });

  for (const text of [
    '',
    'stop',
    '@steward-bot',
    '@steward-bot stop using tabs',
    '@steward-bot stop retry',
    '@steward-bot stop T-1 T-2',
    '@steward-bot-staging stop',
    '@steward-bot.stop',
    '> @steward-bot stop',
    '`@steward-bot stop`',
    '    @steward-bot stop',
    'Hello\n@steward-bot stop',
  ]) {
    it(`finds no command in ${JSON.stringify(text)}`, () => assert.equal(parse(text), undefined));
  }
});

describe('ticketsNamed', () => {
  it('lists each ticket once', () => {
    assert.deepEqual(ticketsNamed('t-12 and (T-3), then T-12.'), ['T-12', 'T-3']);
  });

  it('skips quotes, code and longer words', () => {
    assert.deepEqual(ticketsNamed('> T-1\n\n`T-2` GPT-4 T-5x steward/T-6'), []);
  });
});
