import assert from 'node:assert/strict';
import { planNextSteps } from '../../../src/domain/plan.ts';
import { isSizeWaived } from '../../../src/domain/rules/approval.ts';
import { greenCi, mention, message, personsPull, pullRequest, review } from './samples.ts';
import { inReview, passed, question, ready, Story } from './story.ts';

const toCheck = { kind: 'inspected', verdict: { kind: 'clear', check: true } } as const;
const checked = (result = passed) =>
  ({ kind: 'checked', commit: 'c1', command: 'npm test', result }) as const;

describe('delivery', () => {
  it('checks exactly the commit, and words the result from what happened', () => {
    const story = new Story().turn(ready()).take(toCheck);
    assert.equal(story.plan.move.commit, 'c1');
    assert.notEqual(story.refusal({ kind: 'claimed', write: 'publish' }), undefined);
    const [result] = story.take(checked()).take({ kind: 'claimed', write: 'publish' }).land().replies();
    assert.match(
      result.text,
      /^Opened \S+pull\/2 with commit c1 \(T-1\)\. The check `npm test` passed on it\.\n\nDone\.$/,
    );
  });

  it('asks about a size again once the base is another, whether that changed before or after the approval', () => {
    const retarget = { kind: 'baseChanged', base: 'release' } as const;
    const approve = { kind: 'approved', by: 'owner' } as const;
    const findTooLarge = (story: Story) =>
      story
        .take({ kind: 'claimed', write: 'publish' })
        .take({ kind: 'published', landing: { kind: 'oversized', excesses: ['Too large.'] } });
    for (const events of [
      [retarget, approve],
      [approve, retarget],
    ]) {
      const story = findTooLarge(new Story().turn(ready()).take(toCheck).take(checked()));
      const { delivery } = story.ticket.approval;
      for (const event of events) story.take(event);
      assert.equal(isSizeWaived(story.ticket, delivery), false);
      if (story.ticket.slot === 'wanted') story.take({ kind: 'slotGranted' });
      findTooLarge(story);
      assert.equal(story.plan.stage, 'approval');
      assert.equal(isSizeWaived(story.take(approve).ticket, delivery), true);
    }
  });

  it('gives the first result on the origin thread, and later ones on the pull request', () => {
    const story = new Story().deliver().hear(message()).deliver('c2');
    assert.deepEqual(story.said(), ['result on github:1', 'result on github:2']);
  });

  it('posts a ready with nothing new only to a person who waits for an answer', () => {
    assert.deepEqual(inReview().hear(message()).turn(ready()).findNothingNew().said(), []);
    assert.deepEqual(inReview().hear(mention()).turn(ready()).findNothingNew().said(), [
      'answer on github:1',
    ]);
  });

  it('reads an unread message first, also one that arrives during the check', () => {
    const early = new Story().beginTurn().hear(message()).endTurn(ready());
    const late = new Story().turn(ready()).take(toCheck).hear(message());
    for (const story of [early, late]) {
      assert.deepEqual(
        [story.move, story.ticket.notes],
        ['turn', [{ kind: 'undelivered', because: 'unread' }]],
      );
    }
  });

  it('sees a push through once it has begun', () => {
    const story = new Story().turn(ready()).claimPublish().hear(message());
    assert.deepEqual(
      [story.move, story.land().move, story.said()],
      ['publish', 'turn', ['result on github:1']],
    );
  });

  const objections = {
    breach: (story: Story) =>
      story.take({ kind: 'inspected', verdict: { kind: 'breach', breaches: ['Details.'] } }),
    checkFailed: (story: Story) => story.take(toCheck).take(checked({ passed: false, output: 'Details.' })),
  };
  for (const [kind, object] of Object.entries(objections)) {
    it(`sends a ${kind} back to the worker twice, then blocks with the details`, () => {
      const story = new Story();
      for (let times = 0; times < 2; times++) assert.deepEqual(object(story.turn(ready())).notes, [kind]);
      assert.deepEqual(story.said(), []);
      assert.equal(object(story.turn(ready())).stage, 'blocked');
      assert.match(story.replies()[0].text, /nothing was pushed[^]*Details\./);
    });

    it(`keeps the title and description over a ${kind}, until they are delivered`, () => {
      const story = new Story();
      const text = () => [story.ticket.delivery.title, story.ticket.delivery.body];
      object(story.turn({ ...ready(), title: 'First', body: 'Why.' }));
      story.turn({ ...ready('c2'), title: 'Second' });
      assert.deepEqual(text(), ['Second', 'Why.']);
      story.claimPublish().land({ kind: 'pushed', pull: pullRequest() });
      assert.equal(story.ticket.owedText, null);
    });
  }

  it('has the worker merge when a person pushed meanwhile, which counts as no correction', () => {
    const { ticket } = new Story().turn(ready()).claimPublish().land({ kind: 'diverged' });
    assert.deepEqual(
      [ticket.notes, ticket.spent.corrections],
      [[{ kind: 'undelivered', because: 'diverged' }], 0],
    );
  });

  it("is blocked, with the remote's words and no retry, when the push is rejected", () => {
    const story = new Story()
      .turn(ready())
      .claimPublish()
      .land({ kind: 'rejected', what: 'push', words: 'GH013' });
    assert.deepEqual([story.stage, story.move, story.plan.timer], ['blocked', 'wait', null]);
    assert.match(story.replies()[0].text, /push failed[^]*GH013/);
  });

  it('moves to a new branch when its pull request was merged before the push', () => {
    const story = inReview().hear(message()).turn(ready('c2')).claimPublish();
    story.land({ kind: 'pushed', pull: pullRequest({ state: 'merged', head: 'c1' }) });
    assert.deepEqual([story.notes, story.said()], [['undelivered', 'newBranch'], []]);
  });

  it("works on the branch of a person's pull request, but pins a fork's head and answers with a patch", () => {
    assert.deepEqual(new Story({ thread: personsPull() }).ticket.line, { base: 'main', branch: 'fix' });
    const story = new Story({ thread: personsPull({ fork: true, branch: 'main' }) });
    const { line, branchStem } = story.ticket;
    assert.deepEqual(line, { base: 'main', branch: branchStem, fork: { number: 2, head: 'theirs' } });
    story.turn(ready()).claimPublish().land({ kind: 'patch', patch: '+```' });
    assert.match(story.replies()[0].text, /````diff\n\+```\n````/);
  });

  it('reviews only the pull request that it was asked on', () => {
    const reviewed = { kind: 'reviewed', text: 'One fault.', comments: [] } as const;
    assert.deepEqual(new Story({ thread: personsPull() }).beginTurn().take(reviewed).said(), [
      'review on github:2',
    ]);
    assert.match(
      inReview().hear(message()).beginTurn().refusal(reviewed) ?? '',
      /not asked on a pull request/,
    );
  });
});

describe('considering a merge', () => {
  const due = ({ ticket }: Story, autoMerge = true) =>
    planNextSteps(ticket, { paused: false, autoMerge, idleBudget: 1 }).move.kind === 'merge';
  const consider = (story: Story, refusal: string | null, asked = story.ticket.merge.asked) =>
    story.take({ kind: 'mergeConsidered', asked, refusal });

  it('is only for its own pull request, when it is ready with nothing unread, under merge.auto', () => {
    assert.equal(due(inReview()), true);
    assert.equal(due(inReview(), false), false);
    assert.equal(due(inReview({ thread: personsPull() })), false);
    assert.equal(due(inReview().hear(message())), false);
    assert.equal(due(inReview().hear(message()).turn(question)), false);
  });

  it('happens again after an approval or green CI, also one that crossed the last', () => {
    const story = consider(inReview(), 'No approval.');
    assert.equal(due(story), false);
    const { asked } = story.hear(review('approved')).ticket.merge;
    assert.equal(due(consider(story.hear(greenCi('c1')), 'CI is pending.', asked)), true);
    assert.equal(consider(story.take({ kind: 'claimed', write: 'merge' }), null).ticket.outcome, 'merged');
  });

  it('cannot be claimed once a person has spoken', () => {
    assert.notEqual(inReview().hear(message()).refusal({ kind: 'claimed', write: 'merge' }), undefined);
  });
});
