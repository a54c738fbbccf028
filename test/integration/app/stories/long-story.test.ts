import assert from 'node:assert/strict';
import { commit, deliver, report, sh, use } from '../../../support/parts.ts';
import { inProcess } from './stage.ts';

const guide = 'docs/install.md';
const lines = (...words: string[]) => words.map((word) => `${word}\n`).join('');

describe('a ticket that is seen through', () => {
  const open = inProcess();

  it('lives through a question, red CI, a review, a handback, a conflict, its merge and a late comment', async () => {
    const stage = await open();
    const { github, steward } = stage;
    const [owner, writer] = [github.as('owner'), github.as('writer')];

    // A question, and an answer without a mention.
    const { issue, id, turn: first } = await stage.working('rewrite the install guide');
    await report(first, 'waiting', { summary: 'There are two ways.', question: 'With npm or with make?' });
    await stage.expectReply(issue, 'With npm or with make?');
    await steward.expectTicket(id, { stage: 'question' });
    await owner.comment(issue, 'With make.');
    let turn = await stage.nextTurn();
    assert.match(turn.prompt, /With make\./);
    await deliver(turn, { [guide]: lines('fetch', 'mak', 'test', 'run') }, { resolves: true });
    const pull = await stage.expectPullRequest();
    await stage.expectReply(issue, `Opened ${pull.url}`);

    // Red CI, and its fix.
    await github.ci(pull.head(), 'spelling', 'failure', { log: 'Checking\nUnknown word: mak' });
    turn = await stage.nextTurn();
    assert.match(turn.prompt, /`spelling` failed[^]*Unknown word: mak/);
    await deliver(turn, { [guide]: lines('fetch', 'make', 'test', 'run') }, { summary: 'Spelt it right.' });
    await stage.expectReply(pull, /Pushed[^]*Spelt it right/);
    await github.ci(pull.head(), 'spelling', 'success');

    // A change request is one turn and one push, and an answer goes into its inline thread.
    const pushes = () => github.requests.filter(({ path }) => path.endsWith('/git-receive-pack')).length;
    const pushesBefore = pushes();
    const comments = ['Say where from.', 'Capitalise this.', 'Why test?'].map((text, index) => {
      return { path: guide, line: index + 1, text };
    });
    const review = await writer.review(pull, { verdict: 'REQUEST_CHANGES', text: 'Nearly.', comments });
    turn = await stage.nextTurn();
    for (const { text } of comments) assert.ok(turn.prompt.includes(text), text);
    const asked = review.comments[2].id;
    await use(turn, 'reply', { message: `c${asked}`, text: 'It finds a broken compiler.' });
    assert.equal((await stage.expectReply(pull, 'It finds a broken compiler.')).inReplyTo, asked);
    await commit(turn, { [guide]: lines('fetch the release', 'make', 'test', 'run') });
    await deliver(turn, { [guide]: lines('fetch the release', 'Make', 'test', 'run') });
    await stage.expectReply(pull, 'Pushed');
    assert.equal(pushes(), pushesBefore + 1);

    // What is out of scope is handed back, and becomes a ticket of its own.
    await owner.comment(pull, 'Also redesign the installer.');
    turn = await stage.nextTurn();
    await use(turn, 'handback', { reason: 'My mandate is the guide alone.' });
    await report(turn, 'ready');
    const other = await stage.acknowledged(pull);
    assert.match(stage.evals.at(-1).prompt, /My mandate is the guide alone/);
    turn = await stage.nextTurn();
    assert.notEqual(turn.session, first.session);
    assert.match(turn.prompt, /Also redesign the installer/);
    await report(turn, 'ready', { summary: 'The installer needs a design first.' });
    await stage.expectReply(pull, 'The installer needs a design first.');
    await steward.expectTicket(other, { outcome: 'completed', pullRequests: [] });
    await steward.expectTicket(id, { stage: 'review' });

    // A conflict wakes the ticket, which has today's base in its clone.
    await writer.push('main', { [guide]: lines('Moved to the wiki.') });
    turn = await stage.nextTurn();
    assert.match(turn.prompt, /merge conflict/);
    await sh(turn, 'git merge -q -X ours --no-edit origin/main');
    await report(turn, 'ready', { summary: 'Merged the base.' });
    await stage.expectReply(pull, /Pushed[^]*Merged the base/);

    // A bare approval asks for nothing, and the merge ends the ticket.
    await steward.expectDisposition(await writer.review(pull, { verdict: 'APPROVE' }), 'given');
    await owner.merge(pull);
    await steward.expectTicket(id, { outcome: 'merged' });
    assert.equal(github.file('main', guide), lines('fetch the release', 'Make', 'test', 'run'));

    // A comment resumes the first, on a new branch from today's base.
    assert.equal(issue.state(), 'closed');
    await owner.comment(issue, '@steward-bot the last step is missing');
    turn = await stage.nextTurn();
    assert.equal(turn.session, first.session);
    assert.equal(await sh(turn, 'git rev-parse HEAD'), github.head('main'));
    await deliver(turn);
    const sequel = await stage.expectPullRequest();
    await stage.expectReply(issue, `Opened ${sequel.url}`);
    assert.notEqual(sequel.branch, pull.branch);
    await steward.expectTicket(id, { stage: 'review', outcome: null, turns: 7 });
    assert.equal(stage.turns.length, 8);
  });
});
