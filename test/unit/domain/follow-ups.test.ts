import assert from 'node:assert/strict';
import type { TriggerEvent } from '../../../src/domain/events.ts';
import { isReleased } from '../../../src/domain/inbox.ts';
import type { Trigger } from '../../../src/domain/trigger.ts';
import { conflict, greenCi, helper, inlineComment, mention, message, onPull, outsider } from './samples.ts';
import { personsPull, pullIs, redCi, review, unlistedBot } from './samples.ts';
import { inReview, question, ready, Story, waiting } from './story.ts';

const wakes = (story: Story, trigger: Trigger, how?: Partial<TriggerEvent>) =>
  story.hear(trigger, how).stage === 'queued';
const policyChanged = { kind: 'policyChanged', version: 'v2', changes: ['A limit changed.'] } as const;

describe('follow-ups', () => {
  const table: [string, Trigger, boolean][] = [
    ["an allowed person's message", message(), true],
    ['a change request without a mention', review('changesRequested'), true],
    ['an approval with a remark', review('approved', 'Also fix the title.'), true],
    ['red CI on the head', redCi('c1'), true],
    ['a conflict on the head', conflict('c1'), true],
    ['a listed bot', message({ sender: helper }), true],
    ['an approval with no text', review('approved'), false],
    ['a message that mentions only other people', message({ addressee: 'others' }), false],
    ["an outsider's mention", mention({ sender: outsider }), false],
    ["an unlisted bot's mention", mention({ sender: unlistedBot }), false],
    ['green CI', greenCi('c1'), false],
    ['red CI on an older head', redCi('c0'), false],
    ['a conflict on an older head', conflict('c0'), false],
  ];
  for (const [what, trigger, expected] of table) {
    it(`${what} ${expected ? 'wakes a ticket' : 'wakes nothing'}, and gets no reply from the host`, () => {
      const story = inReview();
      assert.deepEqual([wakes(story, trigger), story.said()], [expected, []]);
    });
  }

  it('lets an outsider wake it as its requester, as the author while it asks, or by the policy', () => {
    const theirs = message({ sender: outsider });
    assert.equal(wakes(inReview({ mandate: { requester: outsider, strength: 'explicit' } }), theirs), true);
    assert.equal(wakes(inReview(), theirs, { anyoneWakes: true }), true);
    assert.equal(wakes(new Story().turn(question), theirs, { fromAuthor: true }), true);
    assert.equal(wakes(new Story().turn(question), theirs), false);
    assert.equal(wakes(inReview(), theirs, { fromAuthor: true }), false);
  });

  it("is woken on a person's pull request, once delivered, only by a mention or red CI on its commit", () => {
    const delivered = () => inReview({ thread: personsPull() });
    assert.equal(wakes(delivered(), mention({ thread: onPull })), true);
    assert.equal(wakes(delivered(), redCi('c1')), true);
    assert.equal(wakes(delivered(), review('changesRequested', 'No.')), false);
    assert.equal(wakes(delivered(), conflict('c1')), false);
    assert.equal(wakes(delivered().hear(pullIs('open', 'c2')), redCi('c2')), false);
  });

  it('keeps the newest context for the next turn, and lets it delay no delivery', () => {
    const story = new Story().turn(ready());
    const flood = Array.from({ length: 60 }, () => message({ sender: outsider }));
    for (const remark of flood) story.hear(remark);
    story.claimPublish().land().hear(message()).beginTurn();
    assert.deepEqual(
      story.ticket.turn?.inputs.slice(0, -1),
      flood.slice(-50).map(({ id }) => id),
    );
  });

  it('takes a review with five inline comments in one turn and one push', () => {
    const comments = [5, 1, 4, 2, 3].map((line) => inlineComment(line));
    const story = inReview()
      .hear(review('changesRequested', '', comments))
      .deliver('c2');
    assert.deepEqual([story.ticket.turns, story.stage, story.said()], [2, 'review', ['result on github:2']]);
  });

  it('takes only context from a followed thread', () => {
    const story = new Story().beginTurn().take({ kind: 'followed', thread: 'github:9' }).endTurn(waiting);
    assert.equal(wakes(story, mention({ thread: 'github:9' })), false);
    assert.deepEqual([story.ticket.inbox.length, story.holdings.size], [1, 0]);
  });

  it('cannot unfollow its own thread, even after following it', () => {
    const story = new Story().beginTurn().take({ kind: 'followed', thread: 'github:1' });
    assert.match(story.refusal({ kind: 'unfollowed', thread: 'github:1' }) ?? '', /cannot be unfollowed/);
  });

  describe('from CI, conflicts, bots and the policy', () => {
    const rounds = {
      CI: (story: Story) => story.hear(redCi('c1')),
      conflicts: (story: Story) => story.hear(conflict('c1')),
      'a bot': (story: Story) => story.hear(message({ sender: helper })),
      'policy notices': (story: Story) => story.take(policyChanged),
    };
    for (const [what, happen] of Object.entries(rounds)) {
      it(`gives ${what} three rounds, then asks a person once, whose word gives three more`, () => {
        const story = inReview();
        for (let round = 0; round < 3; round++) happen(story).turn(ready()).findNothingNew();
        happen(happen(story));
        assert.deepEqual([story.stage, story.said()], ['question', ['question on github:2']]);
        story.hear(message()).turn(ready()).findNothingNew();
        assert.equal(happen(story).stage, 'queued');
      });

      it(`counts ${what} that share a turn as one round`, () => {
        const story = inReview();
        for (let times = 0; times < 5; times++) happen(story);
        assert.deepEqual([story.turn(ready()).findNothingNew().stage, story.said()], ['review', []]);
      });
    }

    it('owes no fix once the head is green or has moved', () => {
      assert.equal(inReview().hear(redCi('c1')).hear(greenCi('c1')).stage, 'review');
      assert.equal(inReview().hear(redCi('c1')).hear(pullIs('open', 'c2')).stage, 'review');
    });

    it('hears of CI that failed before its push was recorded', () => {
      const story = inReview().hear(message()).turn(ready('c2')).claimPublish().hear(redCi('c2')).land();
      assert.equal(story.move, 'turn');
    });

    it('still owes the fix after a crash, before or during the turn', () => {
      const red = redCi('c1');
      const crash = { kind: 'interrupted', lost: 'runner' } as const;
      const story = inReview().hear(red).take(crash).beginTurn().take(crash).beginTurn();
      assert.deepEqual(story.ticket.turn?.inputs, [red.id]);
    });
  });

  describe('that are held', () => {
    const first = mention({ thread: onPull, anchor: '7' });
    const handBack = (id: string) => ({ kind: 'handedBack', message: id, reason: 'Out of scope.' }) as const;

    it('are unread until a turn that had them has ended', () => {
      const story = inReview().hear(first).beginTurn().endTurn(undefined, { kind: 'cutShort' });
      assert.equal(story.holdings.get(first.id)?.state, 'unread');
      assert.equal(story.turn(ready()).holdings.get(first.id)?.state, 'handled');
    });

    it('are steered into a running turn, once', () => {
      const story = new Story().beginTurn().hear(first, { route: 'given' });
      assert.equal(story.plan.move.turn?.steer, true);
      assert.equal(story.take({ kind: 'steered' }).plan.move.turn?.steer, false);
      assert.equal(story.endTurn(ready()).move, 'inspect');
    });

    it('get a turn of their own if the steering missed the agent', () => {
      const story = new Story().beginTurn().hear(message()).take({ kind: 'steered' });
      story.take({ kind: 'reported', report: waiting });
      story.take({ kind: 'turnEnded', result: { ending: { kind: 'finished' }, read: [] } });
      assert.equal(story.move, 'turn');
    });

    it('are answered where they were written, and only once', () => {
      const [answer] = inReview().hear(first).turn(ready()).findNothingNew().replies();
      assert.deepEqual([answer.kind, answer.to], ['answer', { thread: onPull, anchor: '7' }]);
      const story = inReview().hear(first).beginTurn().take({ kind: 'replied', to: answer.to, text: 'Yes.' });
      assert.equal(story.endTurn(ready()).findNothingNew().replies().length, 1);
    });

    describe('beside another', () => {
      const second = mention({ thread: onPull });
      const reply = { kind: 'replied', to: { thread: onPull }, text: 'Yes.' } as const;
      const answers = (story: Story) =>
        story
          .endTurn(ready())
          .findNothingNew()
          .replies()
          .map(({ to }) => to);
      const toFirst = { thread: onPull, anchor: '7' };

      it('get the summary, if a reply named only the other', () => {
        const story = inReview().hear(first).hear(second).beginTurn();
        assert.deepEqual(answers(story.take({ ...reply, message: second.id })), [reply.to, toFirst]);
      });

      it('share a reply that names neither, if it is in their thread', () => {
        assert.deepEqual(answers(inReview().hear(first).hear(second).beginTurn().take(reply)), [reply.to]);
        const elsewhere = mention({ thread: 'github:1' });
        const story = inReview().hear(elsewhere).hear(second).beginTurn().take(reply);
        assert.deepEqual(answers(story), [reply.to, { thread: 'github:1' }]);
      });

      it('get the summary that the other held up, however that one is dealt with', () => {
        const heldUp = () => inReview().hear(first).turn(ready()).hear(second).beginTurn();
        assert.deepEqual(answers(heldUp().take(reply)), [reply.to, toFirst]);
        assert.deepEqual(answers(heldUp().take(handBack(second.id))), [toFirst]);
      });
    });

    it('can be handed back once, in silence, and only after the turn has seen them', () => {
      const late = message();
      const story = inReview().hear(first).beginTurn().hear(late).take(handBack(first.id));
      assert.match(story.refusal(handBack(first.id)) ?? '', /once/);
      assert.match(story.refusal(handBack(late.id)) ?? '', /of this turn/);
      assert.deepEqual(story.take({ kind: 'steered' }).endTurn(ready()).findNothingNew().said(), []);
      assert.deepEqual(story.holdings.get(first.id), {
        trigger: first.id,
        state: 'returned',
        reason: 'Out of scope.',
      });
    });

    it('are still answered when another of the turn is handed back', () => {
      const other = mention({ thread: onPull });
      const story = inReview().hear(first).hear(other).beginTurn().take(handBack(other.id));
      assert.deepEqual(story.endTurn(ready()).findNothingNew().said(), ['answer on github:2']);
    });

    it('go no further when the ticket is stopped before it has read them', () => {
      const story = inReview().hear(first).take({ kind: 'stop', by: 'owner' });
      assert.equal(story.holdings.get(first.id)?.state, 'dropped');
    });

    it('are released only when every holder has returned them', () => {
      assert.equal(isReleased([{ state: 'returned' }, { state: 'returned' }]), true);
      assert.equal(isReleased([{ state: 'returned' }, { state: 'unread' }]), false);
      assert.equal(isReleased([{ state: 'returned' }, { state: 'handled' }]), false);
      assert.equal(isReleased([]), false);
    });
  });
});
