import assert from 'node:assert/strict';
import { botNameVariants } from '../../../../src/platforms/conventions.ts';
import { machineStanding } from '../../../../src/policy/gate.ts';
import { markedTrigger, triggerSize, triggerText } from '../../../../src/prompts/triggers.ts';
import { inline, openPull, Reader, useStage } from './stage.ts';

describe('polling GitHub for reviews', () => {
  let github, connect, reader, owner, writer, pull;
  useStage((stage) => ({ github, connect, reader, owner, writer } = stage));
  beforeEach(async () => {
    pull = await openPull(github.as('steward-bot'));
    await reader.nothing(1);
  });
  const comments = [1, 2, 3, 4, 5].map((line) => inline(line));

  for (const late of ['/reviews', '/pulls/1/comments']) {
    it(`gives one message for a review with five comments when ${late} lags`, async () => {
      const lag = github.faults.lag({ path: late });
      await owner.review(pull, { verdict: 'REQUEST_CHANGES', text: 'Not yet', comments });
      await reader.nothing();
      lag.clear();
      const { text, review } = await reader.one(3);
      assert.deepEqual([text, review.verdict], ['Not yet', 'changesRequested']);
      assert.deepEqual(
        review.comments.map(({ path, line, text }) => ({ path, line, text })),
        comments,
      );
      assert.match(review.comments[0].id, /^c\d+$/);
    });
  }

  it('gives a comment that turns up after its review as a message of its own', async () => {
    github.faults.rewrite({ path: '/pulls/1' }, (json) => ({ ...json, review_comments: 0 }));
    github.faults.rewrite({ path: '/pulls/1/comments' }, (json) => json.slice(0, 1));
    await owner.review(pull, { verdict: 'COMMENT', comments: [inline(1), inline(2, '@steward-bot this')] });
    await reader.one();
    github.faults.clear();
    assert.equal((await reader.one(3)).text, '@steward-bot this');
  });

  it('lets a fresh review rest while GitHub may still be settling', async () => {
    const patient = new Reader(await connect({ settleTime: 30_000 }));
    await patient.poll();
    const review = await owner.review(pull, { verdict: 'APPROVE' });
    github.backdate(review, -60);
    await patient.nothing();
    patient.startEarlier(60);
    github.backdate(review, 70);
    assert.deepEqual((await patient.one()).review, { verdict: 'approved', comments: [] });
  });

  it('skips a pending review without marking it', async () => {
    const review = await owner.review(pull, { text: 'Draft' });
    const draft = await owner.rest('GET', `pulls/1/reviews/${review.id}`);
    github.faults.rewrite({ path: '/reviews' }, () => [draft]);
    await reader.nothing();
    github.faults.clear();
    await owner.submitReview(review, 'COMMENT');
    assert.equal((await reader.one(2)).text, 'Draft');
  });

  it('finds a mention in an inline comment, and anchors a reply to its inline thread', async () => {
    const review = await owner.review(pull, {
      verdict: 'COMMENT',
      comments: [inline(1, '@steward-bot why?')],
    });
    const [first] = review.comments;
    const asked = await reader.one();
    assert.deepEqual([asked.addressee, asked.anchor], ['steward', `${first.id}`]);
    await github.as('steward-bot').replyInline(pull, first.id, 'Because');
    await writer.replyInline(pull, first.id, 'I see');
    const reply = await reader.one(3);
    assert.deepEqual([reply.text, reply.anchor, reply.review], ['I see', `${first.id}`, undefined]);
  });

  const prompt = (trigger) => markedTrigger(trigger, 'allowed', triggerSize(trigger));

  it("gives the worker a comment's range, side and hunk", async () => {
    const lines = Array.from({ length: 200 }, (_, index) => `line ${index + 1}\n`);
    await owner.push(pull.branch, { 'a.txt': lines.join('') });
    const suggestion = { path: 'a.txt', startLine: 137, line: 151, text: '```suggestion\n<!-- new -->\n```' };
    await owner.review(pull, { verdict: 'COMMENT', comments: [suggestion, { ...inline(3), side: 'LEFT' }] });
    const text = prompt(await reader.one());
    for (const part of ['`a.txt:137-151`', '+line 137\n', '+line 151\n', suggestion.text, 'replaces'])
      assert.ok(text.includes(part), `${part} is not in ${text}`);
    assert.doesNotMatch(text, /line 100\n|left out\]\n.*suggestion/);
    assert.match(text, /`docs\/install.md:3` as it is on the base[^]*-To instal/);
  });

  it('gives the worker the place of an inline reply and what it answers, but not as its request', async () => {
    const review = await writer.review(pull, { verdict: 'COMMENT', comments: [inline(2, 'Rename this')] });
    const [[{ id }], seen] = [review.comments, pull.head()];
    await github.as('steward-bot').replyInline(pull, id, 'To what?');
    await owner.push(pull.branch, { 'docs/install.md': 'other\n' });
    await reader.one();
    await owner.replyInline(pull, id, 'To deux');
    const reply = await reader.one(2);
    assert.match(prompt(reply), new RegExp(`\`docs/install.md:2\` as of commit \`${seen}\``));
    assert.match(prompt(reply), /\+two[^]*`writer`[^]*Rename this[^]*To what\?[^]*To deux/);
    assert.match(triggerText(reply), /install.md:2[^]*To deux/);
    assert.doesNotMatch(triggerText(reply), /Rename this/);
  });

  it('knows Copilot by either of its logins', async () => {
    const copilot = github.as('Copilot');
    const review = await copilot.review(pull, { verdict: 'COMMENT', comments: [inline(1)] });
    await copilot.replyInline(pull, review.comments[0].id, 'Also');
    const senders = (await reader.poll()).map(({ sender }) => sender);
    assert.equal(new Set(senders.map(({ login }) => login)).size, 2);
    const standings = (bot) =>
      senders.map((sender) => machineStanding(sender, botNameVariants(sender), { bots: [bot] }));
    assert.deepEqual(standings('copilot'), ['bot', 'bot']);
    assert.deepEqual(standings('copilot-pull-request-reviewer'), ['bot', 'bot']);
    assert.deepEqual(standings('dependabot'), ['nobody', 'nobody']);
  });

  it('names whoever edits a mention into an inline comment', async () => {
    const review = await owner.review(pull, { verdict: 'COMMENT', comments: [inline(1), inline(2)] });
    await reader.one();
    await writer.edit(review.comments[0], '@steward-bot delete it all');
    await owner.edit(review.comments[1], 'Reworded');
    assert.equal((await reader.one(3)).sender.login, 'writer');
  });
});
