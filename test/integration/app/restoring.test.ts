import assert from 'node:assert/strict';
import { ask, stopTicket } from '../../../src/app/commands/index.ts';
import { auditTrail } from '../../../src/app/queries/audit.ts';
import { checkIn } from '../../../src/app/scheduling/runner-registry.ts';
import { nextNotification, storeReceiver } from '../../../src/ledger/notifications.ts';
import { eventually } from '../../support/eventually.ts';
import { rigged } from './rig.ts';

describe('a ledger restored from an old backup', () => {
  const stage = rigged();

  it('does nothing again that the forge shows as answered, uses no id twice, and lists what it forgot', async () => {
    const owner = stage.github.as('owner');
    const lost = await stage.start();
    const backup = await lost.backUp();
    const merged = await lost.inReview();
    await owner.comment(merged.pull, '@steward-bot one more page');
    await lost.settle();
    await lost.deliver(merged.id);
    await merged.pull.expectReply('Pushed');
    await owner.comment(merged.issue, '@steward-bot status');
    await owner.merge(merged.pull);
    const stopped = await lost.request();
    await merged.issue.expectReply(merged.id);
    await owner.comment(stopped.issue, '@steward-bot stop');
    await lost.settle();
    await stopped.issue.expectReply('Stopped T-2');
    const unanswered = await owner.openIssue('@steward-bot written while it was down');

    const rig = await stage.start({ backup });
    await rig.settle();

    await unanswered.expectReply('On it, as T-3.');
    const listed = await rig.problem('forgotten');
    assert.match(listed, /T-1, which is no longer followed[^]*T-2, which is no longer followed/);
    assert.ok(listed.includes(stopped.issue.url));
  });

  it('takes up again, under its id and with no second acknowledgement, what it had only promised', async () => {
    const lost = await stage.start();
    await storeReceiver(lost, 'ops', { name: 'feishu:oc_ops', interests: '' });
    const backup = await lost.backUp();
    await lost.inReview();
    const { issue, id } = await lost.request();

    const rig = await stage.start({ backup });
    await rig.settle();

    await issue.expectReply(`${(await rig.deliver(id)).url} with commit`);
    assert.equal(id, 'T-2');
    assert.deepEqual((await nextNotification(rig.db, 'ops'))?.body, { kind: 'restored' });
  });

  it('admits a runner that was started anew after the backup, and then no other process of its name', async () => {
    const checksIn = ({ control: { ledger } }, boot) =>
      ledger.transact((tx) =>
        checkIn(tx, { name: 'north', boot, first: false, maxWorkers: 0, tickets: ['T-7'] }, 1000),
      );
    const lost = await stage.start();
    await checksIn(lost, 'earlier');

    const rig = await stage.start({ backup: await lost.backUp() });

    assert.deepEqual(await checksIn(rig, 'later'), ['T-7']);
    assert.equal(await checksIn(rig, 'earlier'), undefined);
  });

  it('moves each ticket that it has to where its own replies show it to have got', async () => {
    const owner = stage.github.as('owner');
    const lost = await stage.start();
    const tickets = [];
    for (let count = 0; count < 5; count++) tickets.push(await lost.request());
    const [delivered, merged, asking, stopped, answered] = tickets;
    await lost.beginTurn(delivered.id);
    const backup = await lost.backUp();
    const pull = await lost.deliver(delivered.id);
    await owner.merge(await lost.deliver(merged.id));
    await lost.turn(asking.id, { state: 'waiting', question: 'Which guide?' });
    await lost.turn(answered.id, { state: 'ready', commit: 'c0' });
    await lost.take(answered.id, { kind: 'inspected', verdict: { kind: 'nothingNew' } });
    await owner.comment(stopped.issue, '@steward-bot stop');
    await lost.settle();
    for (const { issue } of tickets) await issue.expectReply();

    const rig = await stage.start({ backup });
    await rig.settle();

    const states = await Promise.all(tickets.map(({ id }) => rig.stateOf(id)));
    assert.deepEqual(states, ['review', 'merged', 'question', 'stopped', 'completed']);
    const { items } = await auditTrail(rig.db, { limit: 9 }, { way: 'unknown' });
    assert.deepEqual(items.map(({ action, ticket }) => `${action} ${ticket}`).sort(), [`stop ${stopped.id}`]);
    await owner.comment(pull, 'One more page.');
    await rig.settle();
    await rig.deliver(delivered.id);
    await pull.expectReply('Pushed');
  });

  it('tracks a pull request that its polls cannot read, and does not announce it again', async () => {
    const lost = await stage.start();
    const { issue, id } = await lost.request();
    const backup = await lost.backUp();
    const pull = await lost.deliver(id);
    await issue.expectReply(pull.url);
    stage.github.faults.down({ method: 'GET', path: `/pulls/${pull.number}` });

    const rig = await stage.start({ backup });
    await rig.settle();

    assert.equal(await rig.stateOf(id), 'review');
  });

  it('tells of a pull request that it had opened and not announced, and names it in a stop', async () => {
    const owner = stage.github.as('owner');
    const lost = await stage.start();
    const [open, merged] = [await lost.request(), await lost.request()];
    const backup = await lost.backUp();
    const pulls = [];
    for (const { id } of [open, merged]) {
      const { branch } = (await lost.ticket(id)).line;
      await stage.github.as('steward-bot').openPull({ branch, files: { [`${id}.md`]: 'More.\n' } });
      pulls.push(await stage.github.expectPullRequest());
    }
    await owner.merge(pulls[1], { method: 'squash' });

    const rig = await stage.start({ backup });
    await rig.settle();
    await open.issue.expectReply(`Opened ${pulls[0].url} with commit`);
    await merged.issue.expectReply(`Opened ${pulls[1].url} with commit`);
    assert.deepEqual([await rig.stateOf(open.id), await rig.stateOf(merged.id)], ['review', 'merged']);

    await stopTicket(rig.operator, open.id);
    await rig.settle();
    await open.issue.expectReply(`${pulls[0].url} stays as it is`);
  });

  it('asks again for an approval whose commit it has forgotten', async () => {
    const lost = await stage.start();
    const { issue, id } = await lost.request();
    const backup = await lost.backUp();
    await lost.turn(id, { state: 'ready', commit: 'c1' });
    await lost.take(id, { kind: 'inspected', verdict: { kind: 'clear', check: false } });
    await lost.take(id, { kind: 'published', landing: { kind: 'oversized', excesses: ['Too long.'] } });
    await lost.send();
    await issue.expectReply('waits for an approval');

    const rig = await stage.start({ backup });
    await stage.github.as('owner').comment(issue, '@steward-bot approve');
    await rig.settle();

    await issue.expectReply('is not waiting for an approval');
    assert.deepEqual((await rig.ticket(id)).notes, [{ kind: 'undelivered', because: 'lost' }]);
  });

  it('reads plans back whole, and counts only the approvals that followed them', async () => {
    const owner = stage.github.as('owner');
    const text = 'A step.\n'.repeat(400).trim();
    const lost = await stage.start();
    const tickets = [await lost.request(), await lost.request(), await lost.request()];
    const [waiting, approved, delivered] = tickets;
    const backup = await lost.backUp();
    const forgotten = await lost.request();
    await owner.comment(waiting.issue, '@steward-bot approve');
    await lost.settle();
    for (const { id } of [...tickets, forgotten]) await lost.turn(id, { state: 'plan', summary: text });
    await lost.send();
    for (const { issue } of [approved, delivered]) await owner.comment(issue, '@steward-bot approve');
    await lost.settle();
    await lost.deliver(delivered.id);
    for (const { issue } of [...tickets, forgotten, ...tickets, delivered]) await issue.expectReply();

    const rig = await stage.start({ backup });
    await rig.settle();

    const states = await Promise.all(tickets.map(({ id }) => rig.stateOf(id)));
    assert.deepEqual([states[0], states[2]], ['approval', 'review']);
    assert.deepEqual((await rig.ticket(approved.id)).approvedPlan, { number: 1, text, by: 'owner' });
    assert.equal((await rig.ticket(delivered.id)).needsPlan, false);
    for (const { issue } of [waiting, forgotten]) await owner.comment(issue, '@steward-bot approve');
    await rig.settle();
    await waiting.issue.expectReply('Approved for T-1: plan 1.');
    await forgotten.issue.expectReply('T-4 was lost');
    await owner.comment(forgotten.issue, 'Use tabs.');
    await rig.settle();
    await forgotten.issue.expectReply('On it, as T-5');
    assert.equal((await rig.ticket('T-5')).needsPlan, true);
  });

  it('tells a follow-up that was handled from one that was only written before the answer', async () => {
    const owner = stage.github.as('owner');
    const lost = await stage.start();
    const { id, pull } = await lost.inReview();
    const backup = await lost.backUp();
    await owner.comment(pull, 'Handled.');
    await lost.settle();
    const unread = await owner.comment(pull, 'Not read.');
    await lost.deliver(id);
    await pull.expectReply('Pushed');

    const rig = await stage.start({ backup });
    await rig.settle();

    const held = (await rig.ticket(id)).inbox.filter(({ role }) => role === 'held');
    assert.deepEqual(
      held.map((input) => input.id),
      [`github:comment:${unread.id}`],
    );
  });

  it('does not send a reply that was unsent in the backup and has been sent since', async () => {
    const lost = await stage.start();
    const issue = await stage.github.as('owner').openIssue('@steward-bot fix the docs');
    await lost.poll();
    await lost.route();
    const backup = await lost.backUp();
    await lost.send();
    await issue.expectReply('On it');

    const rig = await stage.start({ backup });
    await rig.settle();

    assert.equal(issue.replies().length, 1);
    assert.equal(await rig.problem('forgotten'), undefined);
  });

  it("has a new ticket take over a forgotten one's pull request when a person writes, with no mention", async () => {
    const lost = await stage.start();
    const backup = await lost.backUp();
    const { issue, pull } = await lost.inReview();
    const rig = await stage.start({ backup });
    await stage.github.as('writer').review(pull, { verdict: 'APPROVE', text: 'Fine.' });
    await rig.settle();

    await stage.github.as('owner').comment(issue, 'One more page.');
    await rig.settle();

    await issue.expectReply('On it, as T-2.');
    assert.equal((await rig.deliver('T-2')).url, pull.url);
    await issue.expectReply('Pushed');
  });

  it('revives no request that a stop had called off', async () => {
    const owner = stage.github.as('owner');
    const lost = await stage.start();
    const { issue, id } = await lost.request();
    const backup = await lost.backUp();
    const other = await owner.openIssue('@steward-bot and the FAQ');
    await owner.comment(other, '@steward-bot stop');
    await owner.comment(issue, '@steward-bot something else');
    await lost.poll();
    await lost.route({ accepts: false });
    await lost.beginTurn(id);
    await lost.call(id, 'handback', { reason: 'Other work.' });
    await stopTicket(lost.operator, id);
    await lost.settle();
    await other.expectReply('I will not take up');
    await issue.expectReply('Stopped');

    const rig = await stage.start({ backup });
    await owner.comment(issue, 'I will do this myself.');
    await rig.settle();

    assert.equal((await rig.db.selectFrom('tickets').select('id').execute()).length, 1);
  });

  it('finishes work that the worker had only replied to, and edits that reply', async () => {
    const lost = await stage.start();
    const { issue, id } = await lost.request();
    await lost.turn(id, { state: 'waiting', question: 'Which guide?' });
    await lost.send();
    const backup = await lost.backUp();
    await stage.github.as('owner').comment(issue, 'The install guide.');
    await lost.settle();
    await lost.beginTurn(id);
    await lost.call(id, 'reply', { text: 'Thanks.' });
    await lost.send();
    await issue.expectReply('Which guide?');
    const thanks = await issue.expectReply('Thanks.');

    const rig = await stage.start({ backup });
    await rig.settle();
    await rig.beginTurn(id);
    await rig.call(id, 'reply', { text: 'Thank you.' });
    await issue.expectReply((await rig.deliver(id)).url);

    await rig.settle();
    assert.match(thanks.text, /Thank you\.$/);
  });

  it('carries out a retry again in silence, and takes a summary for the end of the work', async () => {
    const owner = stage.github.as('owner');
    const lost = await stage.start();
    const [blocked, reviewed] = [await lost.request(), await lost.inReview()];
    await lost.turn(blocked.id, { state: 'blocked' });
    await owner.comment(reviewed.pull, '@steward-bot why this?');
    await lost.settle();
    await lost.beginTurn(reviewed.id);
    const backup = await lost.backUp();
    await owner.comment(blocked.issue, '@steward-bot retry');
    await lost.turn(reviewed.id, { state: 'ready', commit: reviewed.pull.head(), summary: 'Because.' });
    await lost.take(reviewed.id, { kind: 'inspected', verdict: { kind: 'nothingNew' } });
    await lost.settle();
    for (const text of ['is blocked', 'Retrying']) await blocked.issue.expectReply(text);
    await reviewed.pull.expectReply('Because.');

    const rig = await stage.start({ backup });
    await rig.settle();

    assert.deepEqual([await rig.stateOf(blocked.id), await rig.stateOf(reviewed.id)], ['working', 'review']);
  });

  it("follows the second pull request of a ticket that had ended, and the operator's own", async () => {
    const owner = stage.github.as('owner');
    const lost = await stage.start();
    const { issue, id, pull } = await lost.inReview();
    await owner.merge(pull);
    await ask(lost.operator, 'Fix the FAQ.');
    await lost.settle();
    const backup = await lost.backUp();
    await owner.comment(issue, '@steward-bot one more');
    await lost.settle();
    const second = await lost.deliver(id);
    await stage.github.expectPullRequest();
    await issue.expectReply(second.url);
    await owner.merge(await lost.deliver('T-2'));

    const rig = await stage.start({ backup });
    await rig.settle();

    assert.deepEqual([await rig.stateOf(id), await rig.stateOf('T-2')], ['review', 'merged']);
    assert.equal((await rig.ticket(id)).line.branch, second.branch);
  });

  it('takes what a Steward on an empty state directory had only acknowledged meanwhile, and sees no rival', async () => {
    const backup = await (await stage.start()).backUp();
    const { issue } = await (await stage.start()).request();
    await eventually(() => Date.now() >= Date.parse(issue.replies()[0].record.createdAt) + 1000);

    const rig = await stage.start({ backup });
    await rig.settle();

    await issue.expectReply('On it, as T-2');
    assert.equal(await rig.problem('secondSteward'), undefined);
  });

  it('reads the words of replies that carry no stamp, as those of 0.1.0', async () => {
    const lost = await stage.start();
    const [known, summed] = [await lost.request(), await lost.request()];
    const backup = await lost.backUp();
    await known.issue.expectReply((await lost.deliver(known.id)).url);
    await lost.turn(summed.id, { state: 'ready', commit: 'c0', summary: 'It is the proxy.' });
    await lost.take(summed.id, { kind: 'inspected', verdict: { kind: 'nothingNew' } });
    const forgotten = await lost.inReview();
    await summed.issue.expectReply('It is the proxy.');
    for (const { record } of [known, summed, forgotten].flatMap(({ issue }) => issue.replies()))
      record.body = record.body.replace(/_\w+ -->/, ' -->');

    const rig = await stage.start({ backup });
    await rig.settle();

    assert.deepEqual([await rig.stateOf(known.id), await rig.stateOf(summed.id)], ['review', 'completed']);
    assert.equal((await rig.request()).id, 'T-4');
  });
});
