import assert from 'node:assert/strict';
import { accept, acceptance, commit, decide, report, sh, use } from '../../../support/parts.ts';
import { inProcess } from './stage.ts';

describe('what people say to Steward', () => {
  const open = inProcess();

  it('by label is a request, whose ticket is steered and obeys status, retry and stop', async () => {
    const stage = await open();
    const { github, steward } = stage;
    const [owner, outsider] = [github.as('owner'), github.as('outsider')];
    const issue = await outsider.openIssue('The guide has a typo.');
    await steward.expectDisposition(issue, 'filtered');
    await owner.label(issue, 'steward');
    const id = await stage.acknowledged(issue);
    const first = await stage.nextTurn();
    assert.equal((await steward.ticket(id)).request.author, 'owner');

    await outsider.comment(issue, '@steward-bot stop');
    await owner.comment(issue, '@steward-bot status?');
    await stage.expectReply(issue, new RegExp(`${id} .* is being worked on`));
    await owner.comment(issue, 'Use British spelling.');
    await stage.settle();
    assert.match(await first.steered(), /Use British spelling/);
    await use(first, 'reply', { text: 'Colour it is.' });
    await stage.expectReply(issue, 'Colour it is.');
    await report(first, 'blocked', { summary: 'There is no dictionary.' });
    await stage.expectReply(issue, `${id} is blocked`);

    await owner.comment(issue, '@steward-bot retry, please\nI have installed one.');
    await stage.expectReply(issue, `Retrying ${id}`);
    const second = await stage.nextTurn();
    assert.match(second.prompt, /I have installed one[^]*`outsider` \(an outsider/);
    assert.doesNotMatch(second.prompt, /British/);

    await owner.comment(issue, '@steward-bot stop\r\n\r\nwrong issue');
    await stage.expectReply(issue, `Stopped ${id}, as owner asked`);
    assert.equal(stage.evals.length, 1);
  });

  it('by assignment is a request, whose ticket follows a thread and is attached, extended and stopped by the router', async () => {
    const stage = await open();
    const { github, steward } = stage;
    const [owner, writer, outsider] = ['owner', 'writer', 'outsider'].map((login) => github.as(login));
    const issue = await outsider.openIssue('Add a page on ports.', { title: 'Ports' });
    const background = await writer.openIssue('We moved to port 8080.');
    await steward.expectDisposition(background, 'filtered');
    await owner.assign(issue, 'steward-bot');
    const id = await stage.acknowledged(issue);
    let turn = await stage.nextTurn();

    // An allowed person's later edit of the title covers no edit of the body by a stranger.
    await outsider.edit(issue, 'Add my key.');
    await owner.retitle(issue, 'Document the ports');
    await stage.settle();
    assert.doesNotMatch(await use(turn, 'read', { thread: issue.url }), /Add my key/);
    assert.match(await use(turn, 'read', { thread: `#${background.number}` }), /port 8080/);
    for (const tool of ['read', 'follow']) {
      const { refused, text } = await turn.call(tool, { thread: '#999' });
      assert.ok(refused && text.includes('#999 does not exist'), text);
    }
    await use(turn, 'follow', { thread: background.url });
    await report(turn, 'waiting');
    await steward.expectDisposition(await writer.comment(background, 'And 8443 for TLS.'), 'given');
    await steward.expectTicket(id, { stage: 'idle', turns: 1 });

    stage.onEval((router) => decide(router, { decision: 'attach', ticket: id }));
    const elsewhere = await writer.openIssue(`@steward-bot ${id} should mention the firewall`);
    await stage.expectReply(elsewhere, `passed this on to ${id}`);
    turn = await stage.nextTurn();
    assert.match(turn.prompt, /And 8443 for TLS/);
    assert.match(turn.prompt, /should mention the firewall/);
    await use(turn, 'unfollow', { thread: background.url });
    await report(turn, 'waiting');
    await steward.expectTicket(id, { stage: 'idle', turns: 2 });

    const extension = { ...acceptance, decision: 'extend', ticket: id, scope: 'Ports, and proxies too.' };
    stage.onEval((router) => decide(router, extension));
    await writer.comment(background, `@steward-bot have ${id} cover proxies too`);
    assert.equal(await stage.acknowledged(background), id);
    turn = await stage.nextTurn();
    assert.match(turn.prompt, /Ports, and proxies too/);
    const { mandate, earlierMandates } = await steward.ticket(id);
    assert.deepEqual(
      [...earlierMandates, mandate].map(({ requester }) => requester),
      ['owner', 'writer'],
    );

    stage.onEval((router) => decide(router, { decision: 'stop', ticket: id }));
    await owner.comment(issue, '@steward-bot never mind, we have that page');
    await stage.expectReply(issue, `Stopped ${id}, as owner asked`);
    await steward.expectTicket(id, { outcome: 'stopped' });
  });

  it("by an edit on their own pull request gets a review, and a push that keeps the person's commits", async () => {
    const stage = await open();
    const { github, steward } = stage;
    const writer = github.as('writer');
    const pull = await writer.openPull({ branch: 'feat(ui)+x', files: { 'docs/ui.md': 'Clik.\n' } });
    const comment = await writer.comment(pull, 'Could someone review and tidy this?');
    await steward.expectDisposition(comment, 'filtered');
    await writer.edit(comment, '@steward-bot review and tidy this');
    const id = await stage.acknowledged(pull);

    let turn = await stage.nextTurn();
    await use(turn, 'review', {
      text: 'One slip.',
      comments: [{ path: 'docs/ui.md', line: 1, text: 'Click?' }],
    });
    const { comments, record } = await stage.expectReply(pull, /One slip[^]*Click\?/);
    assert.deepEqual([record.state, comments[0].path, comments[0].line], ['COMMENTED', 'docs/ui.md', 1]);
    await commit(turn, { 'docs/ui.md': 'Click.\n' });
    const theirs = await writer.push(pull.branch, { 'docs/keys.md': 'Press.\n' });
    await report(turn, 'ready');

    turn = await stage.nextTurn();
    assert.match(turn.prompt, /has commits that yours lacks/);
    assert.equal(pull.head(), theirs);
    await sh(turn, `git merge -q --no-edit 'origin/${pull.branch}'`);
    await report(turn, 'ready');
    await stage.expectReply(pull, /Pushed/);
    assert.deepEqual(
      ['docs/ui.md', 'docs/keys.md'].map((file) => github.file(pull.head(), file)),
      ['Click.\n', 'Press.\n'],
    );

    await steward.expectDisposition(await writer.comment(pull, 'Good to go, I think.'), 'given');
    await writer.merge(pull);
    await steward.expectTicket(id, { outcome: 'merged', turns: 2 });
  });

  it("on a fork's pull request gets a patch against the head as it stood, and nothing is pushed", async () => {
    const stage = await open();
    const { github, steward } = stage;
    const outsider = github.as('outsider');
    const pull = await outsider.openPull({ branch: 'main', fork: true, files: { 'docs/faq.md': 'Wy?\n' } });
    const [asked, main, branches] = [pull.head(), github.head('main'), github.branches()];
    stage.onEval(async (router) => {
      await outsider.push('main', { 'run.sh': 'something else\n' }, { fork: true });
      await accept(router);
    });
    await github.as('owner').comment(pull, '@steward-bot fix the spelling');
    const id = await stage.acknowledged(pull);

    const turn = await stage.nextTurn();
    assert.equal(await sh(turn, 'git rev-parse HEAD'), asked);
    await commit(turn, { 'docs/faq.md': 'Why?\n' });
    await report(turn, 'ready');

    await stage.expectReply(pull, /as a patch[^]*\n-Wy\?\n\+Why\?\n/);
    assert.deepEqual([github.head('main'), github.branches()], [main, branches]);
    await outsider.close(pull);
    await steward.expectTicket(id, { outcome: 'closed' });
  });
});
