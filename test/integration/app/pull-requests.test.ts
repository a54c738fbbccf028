import assert from 'node:assert/strict';
import { stopTicket } from '../../../src/app/commands/index.ts';
import { rigged } from './rig.ts';

/** A thread that shows no change is read in its turn. */
const polls = 3;
const roles = async (rig, id) => (await rig.ticket(id)).inbox.map(({ role }) => role);

describe('a pull request that is closed and reopened', () => {
  const stage = rigged();

  async function closed(rig) {
    const ticket = await rig.inReview();
    await stage.github.as('owner').close(ticket.pull);
    await rig.settle();
    assert.equal(await rig.stateOf(ticket.id), 'closed');
    return ticket;
  }

  it('is followed again, and its red CI wakes the worker', async () => {
    const rig = await stage.start();
    const { id, pull } = await closed(rig);

    await stage.github.as('owner').reopen(pull);
    await rig.settle();
    assert.equal(await rig.stateOf(id), 'review');
    await stage.github.ci(pull.head(), 'test', 'failure');
    await rig.settle(polls);

    assert.deepEqual([await rig.stateOf(id), await roles(rig, id)], ['working', ['ci']]);
  });

  for (const [news, role] of [
    ['red CI', 'ci'],
    ['a request', 'held'],
  ]) {
    it(`is taken up on its own branch for ${news}, though a question was answered while it was closed`, async () => {
      const owner = stage.github.as('owner');
      const rig = await stage.start();
      const { id, pull } = await closed(rig);
      await owner.comment(pull, '@steward-bot why this way?');
      await rig.settle();
      await rig.turn(id, { state: 'ready', commit: stage.github.head('main') });
      await rig.take(id, { kind: 'inspected', verdict: { kind: 'nothingNew' } });
      await rig.settle();
      await pull.expectReply('Done.');

      if (role === 'held') await owner.comment(pull, '@steward-bot then shorten it');
      else await stage.github.ci(pull.head(), 'test', 'failure');
      await owner.reopen(pull);
      await rig.settle();
      await rig.settle(polls);

      assert.deepEqual([(await rig.ticket(id)).line.branch, await roles(rig, id)], [pull.branch, [role]]);
    });
  }

  it('gets the work of a request on the issue that is read together with the reopening', async () => {
    const rig = await stage.start();
    const { id, issue, pull } = await closed(rig);

    await stage.github.as('owner').reopen(pull);
    await stage.github.as('owner').comment(issue, '@steward-bot then shorten it');
    await rig.settle();

    assert.deepEqual([(await rig.ticket(id)).line.branch, await roles(rig, id)], [pull.branch, ['held']]);
  });

  it('is not followed for a requester who is no longer allowed', async () => {
    const rig = await stage.start();
    const { id, pull } = await closed(rig);
    await rig.allow(['writer']);

    await stage.github.as('owner').reopen(pull);
    await rig.settle();

    assert.equal(await rig.stateOf(id), 'closed');
  });
});

describe("a second ticket on another ticket's pull request", () => {
  const stage = rigged();

  it("follows its reviews and its CI on anyone's commit, once the first no longer does", async () => {
    const owner = stage.github.as('owner');
    const rig = await stage.start();
    const { id, issue, pull } = await rig.inReview();
    await stopTicket(rig.operator, id);
    await owner.comment(pull, '@steward-bot finish this');
    await rig.settle();
    await issue.expectReply('Stopped');
    await pull.expectReply('On it, as T-2');
    await rig.deliver('T-2');
    await pull.expectReply('Pushed');

    await owner.review(pull, { verdict: 'REQUEST_CHANGES', text: 'Shorter, please.' });
    await stage.github.ci(await owner.push(pull.branch, { 'docs/more.md': 'More.\n' }), 'test', 'failure');
    await rig.settle();

    assert.deepEqual((await roles(rig, 'T-2')).sort(), ['ci', 'held']);
  });

  it('hears of its CI while the first is open, and leaves the mending to that one', async () => {
    const rig = await stage.start();
    const { id, pull } = await rig.inReview();
    await stage.github.as('owner').comment(pull, '@steward-bot something else');
    await rig.settle();
    await rig.beginTurn(id);
    await rig.call(id, 'handback', { reason: 'Other work.' });
    await rig.settle();
    await pull.expectReply('On it, as T-2');

    await stage.github.ci(pull.head(), 'test', 'failure');
    await rig.settle(polls);

    assert.deepEqual([await roles(rig, id), await roles(rig, 'T-2')], [['ci'], ['context']]);
  });
});

describe("the worker's review", () => {
  const stage = rigged();

  it('is refused for a comment outside the diff, with the lines that take one, and is of the head that it saw', async () => {
    const owner = stage.github.as('owner');
    const rig = await stage.start();
    const files = { 'docs/new.md': 'one\ntwo\nthree\n' };
    const pull = await owner.openPull({ branch: 'change', files, body: '@steward-bot review this' });
    await rig.settle();
    await pull.expectReply('On it');
    await rig.beginTurn('T-1');
    const review = (...places) =>
      rig.call('T-1', 'review', {
        text: 'Some notes.',
        comments: places.map(([path, line]) => ({ path, line, text: 'Hm.' })),
      });

    const { refused, text } = await review(['docs/new.md', 2], ['docs/new.md', 40], ['README.md', 1]);

    assert.ok(refused);
    assert.match(
      text,
      /docs\/new.md:40 is outside the diff, which shows the lines 1-3\.\nREADME.md: .* does not change/,
    );
    const seen = pull.head();
    assert.equal((await review(['docs/new.md', 2])).refused, false);
    await owner.push('change', { 'docs/other.md': 'Other.\n' });
    await rig.send();
    const posted = await pull.expectReply('Some notes.');
    assert.deepEqual([posted.comments.length, posted.record.commit], [1, seen]);
  });

  it('has ranges and exact suggestions, and is the only post beside the acknowledgement', async () => {
    const owner = stage.github.as('owner');
    const rig = await stage.start();
    const files = { 'new.py': 'one\ntwo\nthree\n' };
    const pull = await owner.openPull({ branch: 'change', files, body: '@steward-bot review this' });
    await rig.settle();
    await pull.expectReply('On it');
    await rig.beginTurn('T-1');
    const review = (...comments) =>
      rig.call('T-1', 'review', {
        text: 'Some notes.',
        comments: comments.map((comment) => ({ path: 'new.py', text: 'Ask @owner.', ...comment })),
      });

    assert.match((await review({ startLine: 3, line: 2 })).text, /`startLine` comes after `line`/);
    assert.match((await review({ startLine: 2, line: 9 })).text, /new.py:2-9 is not within one hunk/);
    const suggestion = '  @cached # fixes #1 <b>\n  ```';
    await review({ startLine: 1, line: 2, suggestion }, { startLine: 3, line: 3, suggestion: '' });
    assert.match((await review({ line: 1 })).text, /already posted/);
    await rig.turn('T-1', { state: 'ready', commit: pull.head() });
    await rig.take('T-1', { kind: 'inspected', verdict: { kind: 'nothingNew' } });
    await rig.send();

    await pull.expectReply('Some notes.');
    const posted = await owner.rest('GET', `pulls/${pull.number}/comments`);
    assert.deepEqual(
      posted.map(({ start_line, line, body }) => [start_line, line, body]),
      [
        [1, 2, `Ask @\u200Bowner.\n\n\`\`\`\`suggestion\n${suggestion}\n\`\`\`\``],
        [null, 3, 'Ask @\u200Bowner.\n\n```suggestion\n```'],
      ],
    );
    await owner.comment(pull, '@steward-bot look again');
    await rig.settle();
    await rig.beginTurn('T-1');
    assert.equal((await review({ line: 1 })).refused, false);
  });
});
