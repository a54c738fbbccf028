import assert from 'node:assert/strict';
import { planNextSteps } from '../../../src/domain/plan.ts';
import { heard, helper, issue, mention, message, minutes, onPull, outsider, personsPull } from './samples.ts';
import { pullIs, pullRequest, redCi, threadWas } from './samples.ts';
import { blocked, inReview, question, ready, Story, waiting } from './story.ts';

const retry = { kind: 'retry', by: 'owner', text: '' } as const;
const stop = { kind: 'stop', by: 'owner' } as const;

describe("a ticket's life", () => {
  it('takes a slot before it prepares, and keeps it through the turn and the delivery', () => {
    const story = new Story();
    assert.deepEqual([story.stage, story.move], ['queued', 'wait']);
    assert.equal(story.take({ kind: 'slotGranted' }).move, 'prepare');
    assert.equal(story.turn(ready()).claimPublish().stage, 'working');
    assert.deepEqual([story.land().stage, story.ticket.slot], ['review', 'none']);
  });

  it('makes a branch name that is safe whatever the title says', () => {
    const { line } = new Story({ title: '../Fix `x`; $(y) 修复.lock' }).ticket;
    assert.equal(line.branch, 'steward/T-1-fix-x-y-lock-abcd');
  });

  describe('without a report', () => {
    it('is asked for one once, and fails if it has never reported', () => {
      const story = new Story().turn();
      assert.deepEqual(story.notes, ['reportMissing']);
      assert.equal(story.turn().stage, 'failed');
      assert.deepEqual(story.said(), ['failed on github:1']);
    });

    it('is recorded as waiting if it has reported before, and progress stays inside', () => {
      const story = new Story().turn({ state: 'progress', summary: 'Half way.' }).turn();
      assert.deepEqual([story.stage, story.ticket.report?.state, story.said()], ['idle', 'waiting', []]);
    });
  });

  describe('when idle', () => {
    it('is blocked after 30 minutes with no pull request', () => {
      const story = new Story().turn(waiting);
      assert.equal(story.plan.timer?.at, 30 * minutes);
      assert.equal(story.wait(29 * minutes).stage, 'idle');
      assert.equal(story.wait(minutes).stage, 'blocked');
      assert.deepEqual(story.said(), ['blocked on github:1']);
    });

    it('waits on its own pull request without limit', () => {
      const story = inReview().hear(message()).turn(waiting);
      assert.deepEqual([story.stage, story.plan.timer], ['idle', null]);
    });

    it("does not go quiet on a person's pull request where it has given no result", () => {
      const story = new Story({ thread: personsPull() }).turn(waiting).wait(30 * minutes);
      assert.deepEqual(story.said(), ['blocked on github:2']);
    });
  });

  describe('ending', () => {
    it('is completed when it is ready with no commits and no pull request', () => {
      const story = new Story().turn(ready()).findNothingNew();
      assert.deepEqual([story.ticket.outcome, story.said()], ['completed', ['result on github:1']]);
    });

    for (const state of ['merged', 'closed'] as const) {
      it(`is ${state} when its pull request is, and says nothing`, () => {
        const story = inReview().hear(pullIs(state));
        assert.deepEqual([story.ticket.outcome, story.move, story.said()], [state, 'finish', []]);
      });
    }

    it('goes by its own pull request, not by the one that it was asked on', () => {
      const story = new Story({ thread: personsPull() }).deliver('c1', pullRequest({ number: 3 }));
      assert.equal(story.hear(pullIs('merged')).ticket.outcome, null);
      assert.equal(story.hear(pullIs('closed', 'c1', 'github:3')).ticket.outcome, 'closed');
    });

    it('tells a chat how the pull request ended', () => {
      const story = inReview({ thread: { ...issue, id: 'feishu:chat' } }).hear(pullIs('merged'));
      assert.deepEqual(story.said(), ['result on feishu:chat']);
    });

    it('is delayed by an unread message', () => {
      const story = inReview().hear(message()).hear(pullIs('merged'));
      assert.equal(story.stage, 'queued');
      assert.equal(story.turn(ready()).findNothingNew().ticket.outcome, 'merged');
    });

    it('is not delayed by CI', () => {
      assert.equal(inReview().hear(redCi('c1')).beginTurn().hear(pullIs('merged')).ticket.outcome, 'merged');
    });

    it('tells an explicit requester why it was dropped, and nobody else', () => {
      const dropped = { state: 'dropped', summary: 'Already fixed.' } as const;
      assert.match(new Story().turn(dropped).replies()[0].text, /dropped T-1[^]*Already fixed/);
      const unasked = new Story({ mandate: { requester: outsider, strength: 'inferred' } }).turn(dropped);
      assert.deepEqual([unasked.ticket.outcome, unasked.said()], ['dropped', []]);
    });

    it('cannot be dropped while its pull request is open', () => {
      const story = inReview().hear(message()).beginTurn();
      const refusal = story.refusal({ kind: 'reported', report: { state: 'dropped', summary: 'No.' } });
      assert.match(refusal ?? '', /only a person closes it/);
    });

    it('is dropped when its issue closes, only if it waits with no pull request', () => {
      assert.equal(new Story().turn(question).hear(threadWas('closed')).ticket.outcome, 'dropped');
      assert.equal(new Story().beginTurn().hear(threadWas('closed')).stage, 'working');
      assert.equal(inReview().hear(threadWas('closed')).stage, 'review');
    });

    it('records a locked or deleted thread', () => {
      const story = inReview().hear(threadWas('locked')).hear(threadWas('deleted', onPull));
      const troubles = story.ticket.subscriptions.map(({ trouble }) => trouble);
      assert.deepEqual([troubles, story.ticket.outcome], [['locked', 'deleted'], 'closed']);
    });
  });

  describe('on hold', () => {
    it('is woken by no CI, bot, policy notice or restart', () => {
      const story = inReview().hear(message()).turn(blocked);
      story.hear(redCi('c1')).hear(message({ sender: helper, thread: onPull }));
      story.take({ kind: 'policyChanged', version: 'v2', changes: ['A limit changed.'] });
      story.take({ kind: 'interrupted', lost: 'runner' });
      assert.deepEqual([story.stage, story.ticket.inbox.length], ['blocked', 2]);
    });

    it("is lifted, as a question is cleared, by a person's message", () => {
      const story = new Story().turn({
        state: 'blocked',
        summary: 'No access.',
        question: 'May I have access?',
      });
      assert.deepEqual([story.stage, story.said()], ['question', ['question on github:1']]);
      story.hear(message());
      assert.deepEqual([story.stage, story.ticket.hold, story.ticket.question], ['queued', null, null]);
    });

    it('goes on when a message arrived that the blocked worker had not seen', () => {
      assert.equal(new Story().beginTurn().hear(message()).endTurn(blocked).move, 'turn');
    });
  });

  describe('retried', () => {
    it('gets a new assignment with the same session and branch, and fresh budgets', () => {
      const story = new Story().beginTurn().take({ kind: 'sessionOpened', session: 's1' }).endTurn(blocked);
      const { line } = story.ticket;
      story.take(retry).finish();
      assert.deepEqual(story.ticket.assignments.at(-1), { number: 2, state: 'running', session: 's1' });
      assert.deepEqual([story.ticket.line, story.ticket.spent.turns, story.stage], [line, 0, 'queued']);
    });

    it('runs a failed prepare again', () => {
      const story = new Story().take({ kind: 'slotGranted' });
      story.take({ kind: 'prepared', result: { passed: false, output: 'npm ERR!' } });
      assert.match(story.replies()[0].text, /`prepare` command failed[^]*npm ERR!/);
      assert.equal(story.take(retry).finish().take({ kind: 'slotGranted' }).move, 'prepare');
    });

    it('says why not, in any other stage', () => {
      assert.match(new Story().refusal(retry) ?? '', /waiting for a free worker/);
      assert.match(new Story().beginTurn().refusal(retry) ?? '', /is working/);
      assert.match(new Story().turn(question).refusal(retry) ?? '', /waiting for an answer/);
      assert.match(inReview().refusal(retry) ?? '', /waiting for a review/);
    });
  });

  describe('stopped', () => {
    it('keeps its slot until its processes are dead, and only then says so', () => {
      const story = new Story().beginTurn().take(stop);
      assert.deepEqual([story.move, story.ticket.slot, story.said()], ['finish', 'held', []]);
      assert.match(story.refusal({ kind: 'reported', report: ready() }) ?? '', /turn is over/);
      assert.deepEqual([story.finish().ticket.slot, story.said()], ['none', ['stopped on github:1']]);
    });

    it('runs nothing on after a stop during prepare, between retries or before a push', () => {
      const preparing = new Story().take({ kind: 'slotGranted' });
      const retrying = new Story()
        .beginTurn()
        .endTurn(undefined, { kind: 'failed', transient: true, reason: '503' });
      for (const story of [preparing, retrying, new Story().turn(ready())]) {
        story.take(stop);
        assert.deepEqual([story.move, story.plan.timer, story.finish().move], ['finish', null, 'wait']);
      }
    });

    it('waits for a push that has begun, and names what landed', () => {
      const story = new Story().turn(ready()).claimPublish().take(stop);
      assert.equal(story.move, 'publish');
      const [notice, ...others] = story.land().finish().replies();
      assert.match(notice.text, /Commit c1 had just been pushed.*pull\/2 stays/);
      assert.deepEqual(others, []);
    });

    it('never hears anything again', () => {
      const story = inReview().take(stop).finish();
      assert.match(story.refusal(heard(mention(), { route: 'given' })) ?? '', /withdrawn/);
      assert.throws(() => story.extend(), /withdrawn/);
    });
  });

  describe('resumed', () => {
    const resumed = () => inReview().hear(pullIs('merged')).finish().hear(mention(), { route: 'given' });

    it('works on a new branch, and only its new pull request decides the ending', () => {
      const story = resumed();
      assert.deepEqual(
        [story.ticket.line.branch, story.notes],
        [`${story.ticket.branchStem}-2`, ['newBranch']],
      );
      assert.equal(story.deliver('c2', pullRequest({ number: 3 })).stage, 'review');
      assert.equal(story.hear(pullIs('closed', 'c2', 'github:3')).ticket.outcome, 'closed');
    });

    it('keeps the earlier outcome without new commits', () => {
      const story = resumed().turn(ready()).findNothingNew();
      assert.deepEqual([story.ticket.outcome, story.said()], ['merged', ['answer on github:1']]);
    });

    it('ends again without a word if the worker has nothing to say', () => {
      const story = resumed().turn(waiting);
      assert.deepEqual([story.ticket.outcome, story.said()], ['merged', []]);
    });

    it('goes on with a pull request that was reopened meanwhile', () => {
      const story = inReview().hear(pullIs('closed')).finish().hear(pullIs('open'));
      assert.deepEqual([story.stage, story.said()], ['review', []]);
      assert.equal(story.hear(mention()).ticket.branchCount, 1);
      assert.equal(inReview().hear(pullIs('closed')).hear(pullIs('open')).finish().stage, 'review');
    });

    it('stays ended once its mandate is revoked', () => {
      const story = inReview().hear(pullIs('merged')).take({ kind: 'revoked', reason: 'Not allowed.' });
      assert.match(story.refusal(heard(mention(), { route: 'given' })) ?? '', /withdrawn/);
    });
  });

  describe('extended', () => {
    it('acknowledges where it was asked, and listens there', () => {
      const story = inReview().extend('github:9');
      assert.deepEqual([story.said(), story.stage], [['acknowledgement on github:9'], 'queued']);
      assert.equal(story.hear(message({ thread: 'github:9' })).holdings.size, 1);
    });

    it('tells the worker of a second extension that comes during the turn on the first', () => {
      assert.deepEqual(inReview().extend().beginTurn().extend().endTurn(waiting).notes, ['extended']);
    });

    for (const report of [ready(), blocked, { state: 'dropped', summary: 'Nothing to do.' } as const]) {
      it(`reads the extension before a ${report.state} report from before it takes effect`, () => {
        const story = new Story().beginTurn().extend().endTurn(report);
        assert.deepEqual([story.move, story.notes.includes('extended')], ['turn', true]);
      });
    }

    it('still owes an answer to an extension that crossed a push', () => {
      const story = new Story().turn(ready()).claimPublish().extend('github:9').land();
      story.replies();
      assert.deepEqual(story.turn(ready()).findNothingNew().said(), ['answer on github:9']);
    });
  });

  describe('paused', () => {
    const paused = ({ ticket }: Story) =>
      planNextSteps(ticket, { paused: true, autoMerge: true, idleBudget: 1 });

    it('finishes a running turn and obeys a stop, but starts and delivers nothing', () => {
      assert.equal(paused(new Story().beginTurn()).move.kind, 'turn');
      assert.equal(paused(new Story().take(stop)).move.kind, 'finish');
      assert.equal(paused(new Story().take({ kind: 'slotGranted' })).move.kind, 'wait');
      assert.equal(paused(new Story().turn(ready())).move.kind, 'wait');
      assert.equal(paused(inReview()).move.kind, 'wait');
    });

    it('gives its deadlines back the time of the pause', () => {
      const idle = new Story().turn(waiting);
      const onJob = new Story()
        .beginTurn()
        .take({ kind: 'jobStarted', job: 'j1', command: 'make' })
        .endTurn(waiting);
      for (const story of [idle, onJob]) {
        assert.equal(paused(story).timer, null);
        story.now = 100 * minutes;
        assert.equal(story.take({ kind: 'unpaused', pausedAt: 10 * minutes }).plan.timer?.at, 120 * minutes);
      }
    });
  });
});
