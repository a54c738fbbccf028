import assert from 'node:assert/strict';
import { replayNewThreads } from '../../../src/app/triage/offer-trigger.ts';
import { voidEvals } from '../../../src/ledger/evals.ts';
import { addUnrecorded } from '../../../src/ledger/unrecorded.ts';
import { eventually } from '../../support/eventually.ts';
import { rigged } from './rig.ts';

describe('a ticket that is newer than the backup, and had opened a pull request without saying so', () => {
  const stage = rigged();
  const owner = () => stage.github.as('owner');

  async function unannounced() {
    const lost = await stage.start();
    const backup = await lost.backUp();
    const { issue, id } = await lost.request();
    const { branch } = (await lost.ticket(id)).line;
    await stage.github.as('steward-bot').openPull({ branch, files: { 'more.md': 'More.\n' } });
    return { backup, issue, id, pull: await stage.github.expectPullRequest() };
  }

  /** The pull request's thread is routed before the request is judged. */
  async function restore(backup) {
    const rig = await stage.start({ backup });
    await rig.route({ accepts: false });
    await eventually(async () => {
      await rig.settle();
      const untreated = await rig.db
        .selectFrom('triggers')
        .select('id')
        .where('state', '!=', 'treated')
        .execute();
      return untreated.length === 0;
    });
    return rig;
  }

  it('tells of it, and follows it', async () => {
    const { backup, issue, id, pull } = await unannounced();

    const rig = await restore(backup);

    await issue.expectReply(`Opened ${pull.url} with commit`);
    assert.equal(await rig.stateOf(id), 'review');
  });

  it('tells of it, and ends as merged, if it was merged meanwhile', async () => {
    const { backup, issue, id, pull } = await unannounced();
    await owner().merge(pull, { method: 'squash' });

    const rig = await restore(backup);

    await issue.expectReply(`Opened ${pull.url} with commit`);
    assert.equal(await rig.stateOf(id), 'merged');
  });

  for (const text of ['One more page.', '@steward-bot one more page']) {
    it(`is the one to act on "${text}" there`, async () => {
      const { backup, issue, id, pull } = await unannounced();
      await owner().comment(pull, text);

      const rig = await restore(backup);

      await issue.expectReply(`Opened ${pull.url} with commit`);
      await rig.deliver(id);
      await pull.expectReply('Pushed');
      assert.deepEqual(await rig.db.selectFrom('tickets').select('id').execute(), [{ id }]);
    });
  }

  it('obeys a stop there', async () => {
    const { backup, issue, id, pull } = await unannounced();
    await owner().comment(pull, 'One more page.');
    await owner().comment(pull, '@steward-bot stop');

    const rig = await restore(backup);

    await issue.expectReply(`Opened ${pull.url} with commit`);
    await pull.expectReply(`Stopped ${id}`);
    assert.equal(await rig.stateOf(id), 'stopped');
  });

  it('holds nothing up there if it had said so, since it then never comes back', async () => {
    const lost = await stage.start();
    const backup = await lost.backUp();
    const { issue, pull } = await lost.inReview();
    await owner().comment(issue, '@steward-bot one more page');
    await owner().comment(pull, '@steward-bot help');

    const rig = await stage.start({ backup });
    await rig.route({ accepts: false });
    await rig.send();

    await pull.expectReply('stop');
  });

  it('holds nothing up there for a request that only extended it', async () => {
    const { backup, issue, pull } = await unannounced();
    const other = await owner().openIssue('@steward-bot and the index too');
    await owner().comment(pull, '@steward-bot help');
    const rig = await stage.start({ backup });
    await rig.route({ accepts: false });
    const triggerAt = ({ url }) =>
      rig.db.selectFrom('triggers').selectAll().where('url', '=', url).executeTakeFirstOrThrow();
    const [first, second] = [await triggerAt(issue), await triggerAt(other)];
    const posts = rig.db.selectFrom('unrecorded_posts').selectAll();
    const promise = await posts.where('kind', '=', 'acknowledgement').executeTakeFirstOrThrow();
    const extension = { key: 'extension', url: `${other.url}#extension`, thread: second.thread };
    await addUnrecorded(rig.db, { ...promise, ...extension, at: promise.at + 1000 });

    await rig.control.ledger.transact((tx) => voidEvals(tx, [first.id], 'It was called off.'));
    await rig.db.updateTable('triggers').set({ due_at: 0 }).where('due_at', 'is not', null).execute();
    await rig.route({ accepts: false });
    await rig.send();

    await pull.expectReply('stop');
  });

  it('gets what was routed there before its acknowledgement could be read', async () => {
    const { backup, issue, id, pull } = await unannounced();
    await owner().comment(pull, 'One more page.');
    const rig = await stage.start({ backup });
    const kindOfPost = (from, to) =>
      rig.db.updateTable('unrecorded_posts').set({ kind: to }).where('kind', '=', from).execute();
    // As when the request was made in a chat that is down at the start.
    await kindOfPost('acknowledgement', 'unread');
    await rig.db
      .updateTable('triggers')
      .set({ due_at: Date.now() + 60_000 })
      .where('url', '=', issue.url)
      .execute();
    await rig.route();
    await kindOfPost('unread', 'acknowledgement');
    await rig.db.updateTable('triggers').set({ due_at: 0 }).where('url', '=', issue.url).execute();

    await rig.settle();

    await issue.expectReply(`Opened ${pull.url} with commit`);
    await rig.deliver(id);
    await pull.expectReply('Pushed');
  });
});

describe('a restored ticket that is given what was written on its pull request', () => {
  const stage = rigged();

  it('does not act again on a follow-up that it had answered', async () => {
    const lost = await stage.start();
    const { issue, id } = await lost.request();
    const backup = await lost.backUp();
    const pull = await lost.deliver(id);
    await issue.expectReply(pull.url);
    await stage.github.as('owner').comment(pull, 'One more page.');
    await lost.settle();
    await lost.deliver(id);
    await pull.expectReply('Pushed');

    const rig = await stage.start({ backup });
    await rig.settle();
    const ticket = await rig.ticket(id);
    await rig.control.ledger.transact((tx) => replayNewThreads(tx, { ...ticket, subscriptions: [] }, ticket));

    assert.equal(await rig.stateOf(id), 'review');
  });
});
