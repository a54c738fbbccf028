import assert from 'node:assert/strict';
import type { PullHandle } from '../../../support/github/index.ts';
import { accept, report, use } from '../../../support/parts.ts';
import { inProcess } from './stage.ts';

describe('merging under merge.auto', () => {
  const open = inProcess({ policy: { merge: { auto: true, maxLines: 3 } } });
  let stage;
  beforeEach(async () => (stage = await open()));

  const approve = (login: string, pull: PullHandle) =>
    stage.github.as(login).review(pull, { verdict: 'APPROVE' });
  const merges = (pull: PullHandle) =>
    stage.github.requests.filter(({ path }) => path.endsWith(`/pulls/${pull.number}/merge`));
  const expectRefusal = (id: string, reason: RegExp) =>
    stage.until(async () => assert.match((await stage.steward.ticket(id)).notMerged ?? '', reason) ?? true);

  it('waits for each condition in turn, and then merges once', async () => {
    const { github, steward } = stage;
    const { id, pull } = await stage.inReview();
    await expectRefusal(id, /0 of 1 approvals/);

    await approve('owner', pull);
    await expectRefusal(id, /CI has not passed on its head commit \(none\)/);

    const head = await github.as('owner').push(pull.branch, { 'docs/more.md': 'More.\n' });
    await approve('outsider', pull);
    await github.ci(head, 'test', 'success');
    await expectRefusal(id, /0 of 1 approvals/);

    await github.as('writer').review(pull, { verdict: 'REQUEST_CHANGES', text: 'Why this?' });
    const unread = await stage.nextTurn();
    await approve('owner', pull);
    await stage.settle();
    await use(unread, 'reply', { text: 'It was asked for.' });
    await report(unread, 'ready');
    await stage.expectReply(pull, 'It was asked for.');
    await expectRefusal(id, /A change request stands/);

    await github.as('writer').comment(pull, 'Tell me more.');
    const busy = await stage.nextTurn();
    await steward.expectDisposition(await approve('writer', pull), 'given');
    assert.deepEqual(merges(pull), []);
    await report(busy, 'ready');

    await steward.expectTicket(id, { outcome: 'merged' });
    assert.deepEqual(
      merges(pull).map(({ body }) => body),
      [{ sha: head, merge_method: 'merge' }],
    );
  });

  it('leaves alone what the requester said not to merge', async () => {
    stage.onEval((turn) => accept(turn, { merge: false }));
    const { id, pull } = await stage.inReview();
    await stage.github.ci(pull.head(), 'test', 'success');

    await stage.steward.expectDisposition(await approve('owner', pull), 'given');

    await expectRefusal(id, /The mandate does not allow a merge/);
    assert.deepEqual(merges(pull), []);
  });

  it('takes a large change once the policy allows, but not a head that moves before the merge', async () => {
    const { github, steward } = stage;
    const { id, pull } = await stage.inReview({ 'docs/three.md': '1\n2\n3\n' });
    await github.ci(pull.head(), 'test', 'success');
    await steward.expectDisposition(await approve('owner', pull), 'given');
    await expectRefusal(id, /It changes 3 lines/);
    github.faults.before({ method: 'PUT', path: '/merge', times: 1 }, () =>
      github.as('writer').push(pull.branch, { 'docs/unreviewed.md': 'Unreviewed.\n' }),
    );

    await stage.changePolicy({ merge: { maxLines: 10 } });

    await expectRefusal(id, /0 of 1 approvals/);
    assert.deepEqual([merges(pull).map(({ status }) => status), pull.state()], [[409], 'open']);
    await steward.expectTicket(id, { stage: 'review', turns: 1 });
  });

  it('reads the facts again just before the merge, and tries a passing refusal again', async () => {
    const { github, steward } = stage;
    const { id, pull } = await stage.inReview({ 'docs/again.md': 'Again.\n' });
    await github.ci(pull.head(), 'test', 'success');
    await github.as('owner').createBranch('release');
    github.faults.before({ path: /rules\/branches/, times: 1 }, () =>
      github.as('writer').retarget(pull, 'release'),
    );

    await approve('owner', pull);

    await expectRefusal(id, /before its base changed/);
    assert.deepEqual(merges(pull), []);
    // So that the next check begins in a later second than the change of base.
    const { events, reviews, checkRuns } = pull.record.repository;
    for (const record of [...events, ...reviews, ...checkRuns]) github.backdate({ record }, 5);
    github.faults.fail({ method: 'PUT', path: '/merge', times: 1 }, 405, 'Base branch was modified.');
    await approve('owner', pull);
    await expectRefusal(id, /CI has not passed since its base changed/);
    await github.ci(pull.head(), 'test', 'success');
    await steward.expectTicket(id, { outcome: 'merged' });
    assert.deepEqual(
      merges(pull).map(({ status }) => status),
      [405, 200],
    );
  });

  it('waits in a merge queue only while the rule holds', async () => {
    const { github, steward } = stage;
    await github.as('owner').addRules({ queue: true });
    const { id, pull } = await stage.inReview({ 'docs/queued.md': 'Queued.\n' });
    await github.ci(pull.head(), 'test', 'success');
    const approval = await approve('owner', pull);
    await expectRefusal(id, /waits in the merge queue/);

    await github.as('owner').dismissReview(approval);
    await expectRefusal(id, /0 of 1 approvals/);
    assert.equal(pull.record.pull.queued, false);

    await approve('owner', pull);
    await expectRefusal(id, /waits in the merge queue/);
    await github.as('owner').comment(pull, 'Wait, is this right?');
    const turn = await stage.nextTurn();
    assert.equal(pull.record.pull.queued, false);
    await use(turn, 'reply', { text: 'It is.' });
    await report(turn, 'ready');
    await stage.expectReply(pull, 'It is.');

    await expectRefusal(id, /waits in the merge queue/);
    await github.finishQueue(pull);
    await steward.expectTicket(id, { outcome: 'merged' });
  });
});
