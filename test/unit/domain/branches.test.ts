import assert from 'node:assert/strict';
import {
  conflict,
  mention,
  message,
  minutes,
  onPull,
  outsider,
  personsPull,
  pullIs,
  pullRequest,
  redCi,
} from './samples.ts';
import { inReview, ready, Story, waiting } from './story.ts';

describe("work on a fork's pull request", () => {
  const fork = (head = 'theirs') => pullRequest({ fork: true, head });
  const onFork = () => new Story({ thread: personsPull({ fork: true }) });
  const reviewed = () => onFork().turn(ready('theirs')).findNothingNew();

  it('stays a patch when its author closes it, during the turn or before the ticket resumes', () => {
    const working = onFork().beginTurn().hear(pullIs('closed', 'theirs')).endTurn(ready());
    assert.deepEqual([working.move, working.ticket.line.fork?.head], ['inspect', 'theirs']);
    working.claimPublish().land({ kind: 'patch', patch: '+' });
    assert.equal(working.ticket.outcome, 'closed');

    working.finish().hear(mention({ thread: onPull }), { route: 'given' });
    assert.equal(working.ticket.line.fork?.head, 'theirs');
  });

  it('goes on from the base once it is merged', () => {
    const story = reviewed().hear(pullIs('merged', 'theirs')).finish();
    assert.equal(story.hear(mention({ thread: onPull }), { route: 'given' }).ticket.line.fork, undefined);
  });

  it('moves to a newer head only for an allowed person who mentions Steward between turns', () => {
    const headAfter = (story, said) =>
      story.hear(said, { pull: fork('newer'), anyoneWakes: true }).ticket.line.fork.head;
    assert.equal(headAfter(reviewed(), mention({ thread: onPull })), 'newer');
    assert.equal(headAfter(reviewed(), mention({ thread: onPull, sender: outsider })), 'theirs');
    assert.equal(headAfter(reviewed(), message({ thread: onPull })), 'theirs');
    assert.equal(headAfter(onFork().beginTurn(), mention({ thread: onPull })), 'theirs');
  });
});

describe("a person's pull request", () => {
  it('wakes no turn for a conflict or failure of theirs that came before the delivery', () => {
    const story = new Story({ thread: personsPull() })
      .beginTurn()
      .hear(conflict('theirs'))
      .hear(redCi('theirs'));
    assert.equal(story.endTurn(ready('theirs')).findNothingNew().stage, 'review');
  });
});

describe("a ticket's own pull request", () => {
  it('is taken up again when the comment of "reopen and comment" comes first', () => {
    const story = inReview().hear(pullIs('closed')).finish();
    const { branch } = story.ticket.line;
    story.hear(message({ thread: onPull }), { route: 'given', pull: pullRequest() }).hear(pullIs('open'));
    assert.equal(story.turn(ready()).findNothingNew().stage, 'review');
    assert.equal(story.ticket.line.branch, branch);
  });

  it('is followed to a new base', () => {
    const story = inReview().hear(message({ thread: onPull }), { pull: pullRequest({ base: 'trunk' }) });
    assert.equal(story.ticket.line.base, 'trunk');
  });

  it('calls off a turn that is about to begin on its branch when it closes', () => {
    const story = inReview().hear(message()).take({ kind: 'slotGranted' });
    const { epoch } = story.ticket;
    story.hear(pullIs('merged'));
    assert.notEqual(
      story.refusal({ kind: 'turnBegan', epoch, instructions: '', promptRevision: 0 }),
      undefined,
    );
  });

  it('has its ending told to each chat that joined the ticket', () => {
    const story = inReview().extend('chat:7').turn(ready()).findNothingNew();
    story.replies();
    assert.deepEqual(story.hear(pullIs('merged')).said(), ['result on chat:7']);
  });

  it('is no reason to leave a mention unanswered', () => {
    const story = inReview()
      .hear(mention({ thread: onPull }))
      .turn(waiting);
    assert.deepEqual(story.wait(30 * minutes).said(), [`blocked on ${onPull}`]);
  });
});

describe('a delivery that no further try can make', () => {
  it('goes back to the worker if its commit is lost, and blocks if its base is gone', () => {
    const lost = new Story().turn(ready()).claimPublish().land({ kind: 'lost' });
    assert.deepEqual([lost.move, lost.ticket.notes], ['turn', [{ kind: 'undelivered', because: 'lost' }]]);
    const verdict = { kind: 'rejected', what: 'push', words: 'No base.' } as const;
    assert.equal(new Story().turn(ready()).take({ kind: 'inspected', verdict }).stage, 'blocked');
  });
});
