import assert from 'node:assert/strict';
import { resume } from '../../../src/app/commands/index.ts';
import { lookAtOrigin } from '../../../src/app/recovery/own-posts.ts';
import { rigged } from './rig.ts';

describe('two Stewards with one account on one repository', () => {
  const stage = rigged();

  it('both have a problem, and the newer leaves a request that both took, and takes no more', async () => {
    const owner = stage.github.as('owner');
    const [older, newer] = [await stage.start(), await stage.start()];
    const first = await owner.openIssue('@steward-bot fix the docs');
    for (const step of ['poll', 'route', 'send']) for (const rig of [older, newer]) await rig[step]();
    await first.expectReply('On it');
    await first.expectReply('On it');

    // The newer one does not poll in time, and looks only because it is about to deliver.
    await lookAtOrigin(newer.control, 'T-1');
    await older.settle();

    assert.match(await older.problem('secondSteward'), /That one is the newer/);
    assert.match(await newer.problem('secondSteward'), /This one is the newer/);
    assert.deepEqual([await older.stateOf('T-1'), await newer.stateOf('T-1')], ['working', 'stopped']);
    const second = await owner.openIssue('@steward-bot and the FAQ');
    await owner.comment(second, '@steward-bot status');
    await newer.settle();
    assert.equal(second.replies().length, 0);
    await older.settle();
    await second.expectReply('no open ticket');
    await second.expectReply('On it, as T-2');

    await resume(newer.operator);
    assert.equal(await newer.stateOf('T-1'), 'working', 'It takes back what the older one never finished.');
  });

  it('has the newer say so where it never acknowledged, and take what is left once the operator settles it', async () => {
    const [older, newer] = [await stage.start(), await stage.start()];
    const { issue } = await older.request();
    await newer.settle();
    await issue.expectReply('Another Steward is using my account');
    await older.settle();
    assert.ok(await older.problem('secondSteward'));
    const answered = await older.inReview();
    const left = await stage.github
      .as('owner')
      .openIssue('@steward-bot asked after the older one was stopped');
    await newer.settle();
    assert.equal(left.replies().length, 0);

    assert.equal(await resume(newer.operator), true);
    await newer.settle();

    for (const unfinished of [issue, left]) await unfinished.expectReply(/On it, as T-[34]/);
    assert.deepEqual([answered.issue.replies().length, await newer.problem('secondSteward')], [2, undefined]);
  });

  it('meet only in the repository that both serve, though each has its own key for it', async () => {
    const lib = stage.github.addRepository('acme/lib');
    const older = await stage.start();
    const newer = await stage.start({ settings: { github: { repositories: ['acme/*'] } } });
    const { issue } = await older.request();
    const sameNumber = await lib.as('owner').openIssue('@steward-bot fix the docs');

    await newer.settle(2);

    await issue.expectReply('Another Steward is using my account');
    await sameNumber.expectReply('On it');
    assert.match(await newer.problem('secondSteward'), /on acme\/docs: .* This one is the newer/);
    const triggers = newer.db.selectFrom('triggers').select('reason');
    const { reason } = await triggers.where('url', '=', issue.url).executeTakeFirst();
    assert.match(reason, /^Another Steward has answered it/);
  });

  it('count a copy of the state directory as the newer', async () => {
    const original = await stage.start();
    const copy = await stage.start({ backup: await original.backUp() });
    // The posts that follow are well after its start.
    copy.control.startedAt -= 5000;
    const issue = await stage.github.as('owner').openIssue('@steward-bot fix the docs');
    for (const step of ['poll', 'route', 'send', 'settle'])
      for (const rig of [original, copy]) await rig[step]();

    await issue.expectReply('On it');
    await issue.expectReply('On it');
    assert.match(await original.problem('secondSteward'), /That one is the newer/);
    assert.match(await copy.problem('secondSteward'), /This one is the newer/);
    assert.deepEqual([await original.stateOf('T-1'), await copy.stateOf('T-1')], ['working', 'stopped']);
  });

  it('do not count one that was replaced', async () => {
    const { issue } = await (await stage.start()).request();
    stage.github.backdate(issue.replies()[0], 5);

    const successor = await stage.start();
    await stage.github.as('owner').comment(issue, '@steward-bot go on');
    await successor.settle();
    await lookAtOrigin(successor.control, 'T-1');

    await issue.expectReply('On it');
    assert.equal(await successor.problem('secondSteward'), undefined);
  });
});
