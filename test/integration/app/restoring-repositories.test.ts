import assert from 'node:assert/strict';
import { eventually } from '../../support/eventually.ts';
import { rigged } from './rig.ts';

describe('a ledger restored while one of its repositories is out of reach', () => {
  const stage = rigged();
  const settings = { github: { repositories: ['acme/*'] } };
  /** The rig's handle and context are the first repository's, so that is the one that goes. */
  const reach = (permission) => stage.github.setPermission('steward-bot', permission);
  const start = (backup) => stage.start({ settings, backup });

  it('holds its tickets until it has been read again, and then repeats nothing', async () => {
    stage.github.addRepository('acme/lib');
    const lost = await start();
    const { issue, id } = await lost.request();
    const backup = await lost.backUp();
    await issue.expectReply((await lost.deliver(id)).url);
    await reach('none');
    const rig = await start(backup);

    await reach('write');
    const path = new RegExp(`^/repositories/${stage.github.in('acme/docs').id}/(issues|pulls)`);
    const failing = stage.github.faults.down({ method: 'GET', path });
    await eventually(() => rig.poll().then(() => failing.hits > 0));
    assert.equal(await rig.stateOf(id), 'blocked');

    failing.clear();
    await eventually(() => rig.settle().then(async () => (await rig.stateOf(id)) !== 'blocked'));
    assert.equal(await rig.stateOf(id), 'review');
  });

  it("takes none of its forgotten replies for those of another's ticket with the same id", async () => {
    const owner = stage.github.as('owner');
    const lib = stage.github.addRepository('acme/lib');
    const lost = await start();
    const backup = await lost.backUp();
    const [stopped, promised] = [await lost.request(), await lost.request()];
    await owner.comment(stopped.issue, '@steward-bot stop');
    await lost.settle();
    await stopped.issue.expectReply('Stopped T-1');
    await reach('none');
    const rig = await start(backup);
    for (const id of ['T-1', 'T-2']) {
      const issue = await lib.as('owner').openIssue('@steward-bot fix it');
      await rig.settle();
      await issue.expectReply(`On it, as ${id}`);
    }

    await reach('write');
    await eventually(() => rig.settle().then(() => rig.problem('forgotten')));

    assert.deepEqual([(await rig.ticket('T-1')).outcome, (await rig.ticket('T-2')).outcome], [null, null]);
    assert.match(await rig.problem('forgotten'), /T-1 \(before the restore\), which is no longer followed/);
    assert.equal((await rig.ticket('T-3')).origin.thread, (await lost.ticket(promised.id)).origin.thread);
  });
});
