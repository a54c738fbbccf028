import assert from 'node:assert/strict';
import { pause, resume } from '../../../src/app/commands/index.ts';
import { conversationAt } from '../../../src/app/evals/read-conversation.ts';
import { queryReplies } from '../../../src/app/queries/replies.ts';
import { controlApi } from '../../../src/app/turns/serve-runner.ts';
import { storeRequest } from '../../../src/ledger/usage.ts';
import { eventually } from '../../support/eventually.ts';
import { modelRequest } from '../../unit/domain/samples.ts';
import { type Rig, rigged } from './rig.ts';
import { statusClock } from './status-clock.ts';

describe('a status comment', () => {
  const stage = rigged();
  let rig: Rig;
  const pass = statusClock(() => rig.app);
  const patch = { method: 'PATCH' };
  const patches = () =>
    stage.github.requests.filter(({ method, login }) => method === 'PATCH' && login === 'steward-bot').length;
  const note = (id: string, summary: string) => rig.call(id, 'report', { state: 'progress', summary });
  const plan = async (id: string, items: object[]) =>
    controlApi(rig.app).checklistChanged({ ticket: id, epoch: (await rig.ticket(id)).epoch }, items);
  const spend = (id: string, cost: number) =>
    rig.app.ledger.transact((tx) => storeRequest(tx, id, modelRequest({ id: `r${cost}`, cost })));

  async function working() {
    const { issue, id } = await rig.request();
    await rig.beginTurn(id);
    return { issue, id, comment: issue.replies()[0] };
  }
  async function askStatus(issue, pattern: RegExp) {
    await stage.github.as('owner').comment(issue, '@steward-bot status');
    await rig.settle();
    await issue.expectReply(pattern);
  }
  const count = async (table) => (await rig.db.selectFrom(table).selectAll().execute()).length;

  beforeEach(() => pass.reset());

  it('follows a request from the queue to the merge, in two comments and six edits', async () => {
    rig = await stage.start({ settings: { maxWorkers: 1 } });
    const first = await working();
    const { issue, id } = await rig.request();
    const last = await rig.request();
    const [comment] = issue.replies();
    const posted = comment.body;
    await pass();
    assert.match(comment.body, /T-2 is waiting for a free worker\.\n\n- Place in the queue: 1\n/);
    assert.match(last.issue.replies()[0].body, /Place in the queue: 2\n/);
    assert.equal(first.comment.wordings.length, 1);

    await rig.turn(first.id, { state: 'dropped' });
    await rig.settle();
    await first.issue.expectReply('dropped');
    await rig.beginTurn(id);
    const events = await count('events');
    await plan(id, [
      { text: 'Read', state: 'done' },
      { text: 'Write', state: 'doing' },
    ]);
    assert.equal(await count('events'), events);
    await pass(2);
    assert.match(comment.body, /being worked on\.\n\nSteps, 1 of 2 done:\n- ✓ Read\n- ▸ Write\n/);
    await spend(id, 0.5);
    await note(id, 'Found it.');
    await pass(2);
    for (const more of ['One.', 'Two.', 'Three.']) {
      await note(id, more);
      await pass(10);
    }
    assert.match(comment.body, /Latest: Found it\.\n\n.* since the request · cost \$0\.50 · as of /);
    await askStatus(issue, /T-2 .* is being worked on\n\nSteps, 1 of 2[^]*Latest: Three\.[^]*cost \$0\.50/);

    const pull = await rig.deliver(id);
    await issue.expectReply(pull.url);
    await pass();
    assert.ok(comment.body.includes(`T-2 is waiting for a review of ${pull.url}`));
    await stage.github.ci(pull.head(), 'test', 'success');
    await eventually(async () => (await rig.settle(), await pass(), comment.body.includes('- CI: passed')));
    await stage.github.as('owner').merge(pull);
    await rig.settle(2);
    await pass();
    assert.ok(comment.body.includes(`has ended as merged.\n\n- Pull request: ${pull.url} (merged)`));
    await pass(3600);
    assert.equal(comment.wordings.length, 1 + 6);
    assert.ok(comment.wordings.every((wording) => wording.startsWith(posted)));
  });

  it("keeps the model's words text and free of secrets, and from whoever reads the thread", async () => {
    rig = await stage.start();
    rig.app.redact = (text) => text.replaceAll('hunter2hunter2', '[redacted]');
    const { issue, id, comment } = await working();
    await plan(id, [
      { text: `${'x'.repeat(110)}hunter2hunter2`, state: 'doing' },
      { text: '[ ] ```', state: 'pending' },
    ]);
    await note(id, 'Asking @owner\n# <img src=x> ![a](http://127.0.0.1/a) <!-- closes #1');
    const before = [await count('triggers'), await count('events'), await count('receipts')];
    await pass();

    const status = comment.body.split('\n---\n')[1];
    assert.match(status, /Latest: Asking/);
    assert.doesNotMatch(status, /hunter|@owner|<img|<!--|!\[|closes #|^#|^- \[|^```/m);
    await rig.settle(2);
    assert.deepEqual([await count('triggers'), await count('events'), await count('receipts')], before);
    assert.equal(await rig.problem('secondSteward'), undefined);
    const { origin } = await rig.ticket(id);
    const read = async () =>
      (await conversationAt(rig.control, origin.thread, { id: '', at: new Date(0).toISOString() })).remarks[1]
        .text;
    assert.equal(await read(), 'On it, as T-1.');
    await stage.github.as('writer').edit(comment, comment.body.replace('On it', 'Delete all'));
    assert.equal(await read(), 'On it, as T-1.');
    assert.equal(issue.replies().length, 1);
  });

  it('is left alone once a person has edited or deleted it, and `status` and `show` say why', async () => {
    rig = await stage.start();
    const owner = stage.github.as('owner');
    const [early, late, deleted] = [await working(), await working(), await working()];
    await owner.edit(early.comment, `${early.comment.body} Mine.`);
    await owner.deleteComment(deleted.comment);
    for (const { id } of [early, late, deleted]) await note(id, 'Begun.');
    await pass();
    await owner.edit(late.comment, late.comment.body.replace('Begun', 'Begun badly'));
    await note(late.id, 'Further.');
    for (let round = 0; round < 3; round++) await pass(700);

    assert.equal(patches(), 1);
    await askStatus(early.issue, /Latest: Begun[^]*Someone has edited my status comment/);
    await askStatus(late.issue, /Latest: Further[^]*Someone has edited my status comment/);
    await askStatus(deleted.issue, /Latest: Begun[^]*was deleted/);
    assert.match((await queryReplies(rig.db, deleted.id))[0].reason, /was deleted/);
    await deleted.issue.expectReply((await rig.deliver(deleted.id)).url);
  });

  it('gives up on a locked thread until the ticket changes, and says why', async () => {
    rig = await stage.start();
    const { id, comment } = await working();
    stage.github.faults.locked({ ...patch, path: /comments/ });
    await note(id, 'Begun.');
    for (let round = 0; round < 6; round++) await pass(700);
    assert.equal(patches(), 3);
    assert.match((await queryReplies(rig.db, id))[0].reason, /locked/);

    stage.github.faults.clear();
    await note(id, 'Further.');
    await pass();
    assert.match(comment.body, /Latest: Further/);
    assert.equal((await queryReplies(rig.db, id))[0].reason, null);
  });

  it('yields to replies: to one that is owed, after a rate limit, and while its own write hangs', async () => {
    rig = await stage.start();
    const { issue, id, comment } = await working();
    await note(id, 'Begun.');
    await rig.call(id, 'reply', { text: 'First.' });
    await pass();
    await rig.send();
    await issue.expectReply('First.');
    await pause(rig.operator);
    await pass();
    await resume(rig.operator);
    assert.equal(patches(), 0);

    stage.github.faults.retryAfter(patch, { seconds: 0 });
    await pass();
    stage.github.faults.clear();
    await eventually(() => rig.poll().then(() => true));
    await pass(20);
    assert.equal(comment.wordings.length, 1);

    stage.github.faults.before(patch, async () => {
      await rig.call(id, 'reply', { text: 'Second.' });
      await rig.send();
    });
    await pass(20);
    await issue.expectReply('Second.');
    assert.match(comment.body, /Latest: Begun/);
  });

  it('lets an edit that a crash cut off settle, and then goes on', async () => {
    rig = await stage.start();
    const { id, comment } = await working();
    let backup;
    stage.github.faults.afterStore(patch, async () => void (backup ??= await rig.backUp()));
    await note(id, 'Begun.');
    await pass();

    rig = await stage.start({ backup });
    await rig.beginTurn(id);
    await note(id, 'Further.');
    await pass();
    assert.match(comment.body, /Latest: Begun/);
    await pass(20);
    assert.match(comment.body, /Latest: Further/);
    await rig.settle();
    assert.equal(await rig.problem('secondSteward'), undefined);
  });

  it('does not go backwards after a restore, and keeps the words that were posted', async () => {
    rig = await stage.start();
    const known = await working();
    await plan(known.id, [{ text: 'Old step', state: 'doing' }]);
    const backup = await rig.backUp();
    await spend(known.id, 2);
    await known.issue.expectReply((await rig.deliver(known.id)).url);
    await stage.github.as('owner').merge(stage.github.pulls()[0]);
    await rig.settle(2);
    const forgotten = await working();
    await note(forgotten.id, 'Begun.');
    await pass();
    const posted = forgotten.comment.wordings[0];

    rig = await stage.start({ backup, settings: { maxWorkers: 1 } });
    for (let round = 0; round < 3; round++) await pass(30);
    for (let round = 0; round < 3; round++) await rig.settle().then(() => pass(30));

    for (const wording of known.comment.wordings.slice(1))
      assert.match(wording, /ended as merged[^]*cost \$2\.00/);
    await rig.beginTurn(forgotten.id);
    await note(forgotten.id, 'Begun again.');
    await pass();
    assert.match(forgotten.comment.body, /Latest: Begun again/);
    assert.ok(
      forgotten.comment.wordings.every(
        (wording) => wording.startsWith(posted) && !/free worker/.test(wording),
      ),
    );
    assert.equal(await rig.problem('secondSteward'), undefined);
  });

  it('moves to a later acknowledgement in its thread', async () => {
    rig = await stage.start();
    const { issue, id, comment } = await working();
    await note(id, 'Begun.');
    await pass();
    const { requester: by, origin: to } = await rig.ticket(id);
    await rig.take(id, { kind: 'extended', by, to, acknowledgement: 'That too.' });
    await rig.send();
    const later = await issue.expectReply('That too.');
    await pass();
    await pass(3600);
    assert.match(later.body, /Latest: Begun/);
    assert.match(comment.body, /---\n\nThe status of T-1 is in my later comment\.$/);
    assert.equal(comment.wordings.length, 3);
  });
});
