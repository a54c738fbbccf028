import assert from 'node:assert/strict';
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
