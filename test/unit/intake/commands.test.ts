import assert from 'node:assert/strict';
import { parseCommand, parseUnaddressedApproval, ticketsNamed } from '../../../src/intake/commands.ts';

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
    '> Shall I?\n@steward-bot approve',
    '@steward-bot\nstop\nusing tabs',
    '@steward-bot approve, but use tabs',
    '@steward-bot approve button is broken',
    "@steward-bot don't approve\nUse tabs first.",
    '@steward-bot improve this',
    '@steward-bot help me fix the build',
    '@steward-bot help\n\nThe build is broken.',
    '@steward-bot helm\n\nThe chart is stale.',
    '@steward-bot status page is down',
    '@steward-bot retry failed uploads',
    '@steward-bot stop plan 2',
    '@steward-bot plan this',
  ]) {
    it(`finds no command in ${JSON.stringify(text)}`, () => assert.equal(parse(text), undefined));
  }
});

describe('a command with a slip', () => {
  const meaning = (text) => [parse(text)?.name, parse(text)?.doubt];

  for (const name of ['stop', 'retry', 'status', 'approve', 'help']) {
    it(`${name} is carried out where it is plainly meant, and else is in doubt`, () => {
      for (const text of [
        `/${name}`,
        `${name.toUpperCase()}.`,
        `**${name}**`,
        `${name} 👍🏽, thanks`,
        `\n${name}`,
      ])
        assert.deepEqual(meaning(`@steward-bot ${text}`), [name, undefined], text);
      assert.deepEqual(meaning(`> What I\n>\n> answer\n\n@steward-bot ${name}`), [name, undefined]);

      const [a, b, c, ...rest] = name;
      for (const letters of [
        [a, b, ...rest],
        [a, c, b, ...rest],
        [a, b, b, c, ...rest],
      ])
        assert.deepEqual(meaning(`@steward-bot ${letters.join('')}`), [
          name,
          letters.join('') === name ? undefined : 'misspelt',
        ]);
      for (const text of [`don’t ${name}`, `do NOT ${name} this yet`, `never ${name}`])
        assert.deepEqual(meaning(`@steward-bot ${text}`), [name, 'negated'], text);

      const quoted = name === 'status' || name === 'help' ? undefined : 'quoted';
      for (const text of [`"${name}"`, `“${name}”`, `'${name}'`, `\`${name}\``, `~~${name}~~`, `\n> ${name}`])
        assert.deepEqual(meaning(`@steward-bot ${text}`), [name, quoted], text);
      assert.deepEqual(meaning(`"@steward-bot ${name}"`), [name, quoted]);
    });
  }

  it('reads the usual ways to approve, and to refuse', () => {
    for (const text of ['approved', 'LGTM, I approve the plan', 'looks good, approve it'])
      assert.deepEqual(meaning(`@steward-bot ${text}`), ['approve', undefined], text);
    for (const text of ['not approved', 'disapprove', 'I cannot approve this'])
      assert.deepEqual(meaning(`@steward-bot ${text}`), ['approve', 'negated'], text);
    assert.deepEqual(meaning('@steward-bot approve?'), ['approve', 'questioned']);
    assert.deepEqual(meaning('@steward-bot aproove\nThanks!'), ['approve', 'misspelt']);
    assert.deepEqual(parse('@steward-bot approve plan 2 T-1'), {
      name: 'approve',
      ticket: 'T-1',
      plan: 2,
      note: '',
    });
  });

  it('takes a sign of refusal for a no, and no remark about Steward for an approval', () => {
    for (const text of ['approve 👎🏽', '❌ approve', 'approve 🚫', '⛔️ approved'])
      assert.deepEqual(meaning(`@steward-bot ${text}`), ['approve', 'negated'], text);
    assert.equal(parse('@steward-bot you approved this!'), undefined);
    for (const text of ['approve, thank you', 'approve :+1:'])
      assert.deepEqual(meaning(`@steward-bot ${text}`), ['approve', undefined], text);
  });

  it('stops at "no, stop"', () => {
    for (const text of ['@steward-bot no, stop', 'No! @steward-bot stop ⛔'])
      assert.deepEqual(meaning(text), ['stop', undefined], text);
    for (const text of ["@steward-bot no, don't stop", '@steward-bot no stop'])
      assert.deepEqual(meaning(text), ['stop', 'negated'], text);
  });

  it('approves only the plan that a reply quotes', () => {
    const quote =
      '> T-1 waits for an approval of plan 2, and pushes nothing. It replaces plan 1.\n>\n> Do it.';
    assert.equal(parse(`${quote}\n\n@steward-bot approve`).plan, 2);
    assert.equal(parse(`${quote}\n\n@steward-bot approve plan 3`).plan, 3);
    assert.deepEqual(parse(`${quote}\n\n@steward-bot stop`), { name: 'stop', note: '' });
  });

  it('doubts an approval that does not mention Steward, and finds none in other words', () => {
    const doubt = (text) => parseUnaddressedApproval(text, ['steward-bot'])?.doubt;
    for (const text of ['/approve', 'Approved!', '> @steward-bot approve', '`@steward-bot approve`'])
      assert.equal(doubt(text), 'unaddressed', text);
    for (const text of ['stop', '@alice approve', 'not approved', '> approve\n\nWhy should I?'])
      assert.equal(doubt(text), undefined, text);
  });
});

describe('ticketsNamed', () => {
  it('lists each ticket once', () => {
    assert.deepEqual(ticketsNamed('t-12 and (T-3), then T-12.'), ['T-12', 'T-3']);
  });

  it('skips quotes, code and longer words', () => {
    assert.deepEqual(ticketsNamed('> T-1\n\n`T-2` GPT-4 T-5x steward/T-6'), []);
  });
});
