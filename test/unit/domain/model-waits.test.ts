import assert from 'node:assert/strict';
import { afterFault, type Outage } from '../../../src/domain/outage.ts';
import { status } from '../../../src/domain/reply-templates.ts';
import { grants } from '../../../src/domain/slots.ts';
import { nothingSpent } from '../../../src/domain/ticket.ts';
import { describeUsage } from '../../../src/domain/usage.ts';
import { greenCi, message, minutes, redCi } from './samples.ts';
import { inReview, ready, Story } from './story.ts';

const overloaded = { kind: 'passing', reason: 'Overloaded', status: 529 } as const;
const modelFailed = (wasAnswered: boolean, fault = overloaded) => ({
  kind: 'modelFailed',
  fault,
  wasAnswered,
});
const capped = { kind: 'capped', cap: 'ticketCost' } as const;
const inSession = () =>
  new Story({}, { ticketCost: 20, dailyCost: 200 })
    .beginTurn()
    .take({ kind: 'sessionOpened', session: 's1' });

describe('a ticket whose model is down', () => {
  it('waits with no slot, no timer and no word, and uses up nothing however often it tries', () => {
    const story = new Story();
    for (let tries = 0; tries < 20; tries++) {
      story.beginTurn().take({ kind: 'sessionOpened', session: `s${tries}` });
      story
        .endTurn(undefined, modelFailed(false))
        .take({ kind: 'modelAwaited' })
        .wait(60 * minutes);
      assert.deepEqual([story.stage, story.ticket.slot, story.plan.timer], ['queued', 'none', null]);
      assert.match(status(story.ticket), /waiting for my model/);
      story.take({ kind: 'modelWaitEnded' });
    }
    const { spent, turns, session } = story.ticket;
    assert.deepEqual(
      [spent, turns, session, story.notes, story.said()],
      [nothingSpent, 0, null, ['start'], []],
    );
    assert.equal(story.deliver().stage, 'review');
  });

  it('keeps a session that has done some work', () => {
    const story = inSession().endTurn(undefined, modelFailed(true));
    story.beginTurn().endTurn(undefined, modelFailed(false));
    assert.deepEqual(
      [story.ticket.session.id, story.ticket.turns, story.notes],
      ['s1', 1, ['start', 'interrupted']],
    );
  });

  it('goes on waiting after a message, and tries at once on a retry', () => {
    const story = inSession().endTurn(undefined, modelFailed(true)).take({ kind: 'modelAwaited' });
    assert.equal(story.hear(message()).ticket.slot, 'none');
    assert.equal(story.take({ kind: 'retry', by: 'owner', text: '' }).ticket.slot, 'wanted');
  });

  it('stops waiting when its turn is no longer owed', () => {
    const story = inReview().hear(redCi('c1')).take({ kind: 'slotGranted' }).take({ kind: 'modelAwaited' });
    assert.equal(story.hear(greenCi('c1')).stage, 'review');
  });

  it("fails at once on a lasting fault, in the provider's words", () => {
    const story = inSession().endTurn(
      undefined,
      modelFailed(false, { kind: 'lasting', reason: 'Model Not Exist' }),
    );
    assert.equal(story.stage, 'failed');
    assert.match(story.replies()[0].text, /provider refused[^]*Model Not Exist/);
  });

  it('goes to a runner whose model is up, if one has room', () => {
    const runners = [
      { runner: 'north', maxWorkers: 9, held: 0, isModelDown: true },
      { runner: 'south', maxWorkers: 1, held: 0, isModelDown: false },
    ];
    const wanted = ['T-1', 'T-2'].map((ticket) => ({ ticket, byPerson: false, runner: null }));
    assert.deepEqual(
      grants(runners, wanted).map(({ runner }) => runner),
      ['south', 'north'],
    );
  });
});

describe('a turn that a cap or the model cuts off', () => {
  for (const ending of [capped, modelFailed(true)]) {
    it(`delivers what it had reported (${ending.kind}), unless a message may be unread`, () => {
      assert.equal(inSession().endTurn(ready(), ending).move, 'inspect');
      const steered = inSession().hear(message()).take({ kind: 'steered' }).endTurn(ready(), ending);
      assert.deepEqual(
        [steered.move, [...steered.holdings.values()].map(({ state }) => state)],
        ['turn', ['unread']],
      );
    });
  }

  it("blocks at the ticket's cap, says what was spent and how to go on, and keeps its session", () => {
    const story = inSession().endTurn(undefined, capped).take({ kind: 'ticketCapReached', spent: 20.4 });
    assert.match(
      story.replies()[0].text,
      /Reply here[^]*cost \$20\.40[^]*budgets\.ticketCost[^]*another \$20\.00/,
    );
    assert.deepEqual(
      [story.stage, story.hear(message()).stage, story.ticket.session.id],
      ['blocked', 'queued', 's1'],
    );
  });

  it('is ended by the daily cap, and goes on when that lifts', () => {
    const story = inSession();
    const { epoch } = story.ticket;
    story.take({ kind: 'dailyCapReached', until: 90 * minutes, spent: 201 });
    assert.match(story.replies()[0].text, /by myself[^]*\$201\.00[^]*\$200\.00/);
    assert.match(story.refusal({ kind: 'reported', epoch, report: ready() }), /turn is over/);
    assert.deepEqual(
      [story.take({ kind: 'dailyCapLifted' }).stage, story.notes],
      ['queued', ['start', 'interrupted']],
    );
  });
});

describe('a turn that passes a resource limit', () => {
  it('blocks its ticket, and tells people and the worker which limit', () => {
    const story = inSession().endTurn(undefined, { kind: 'overLimit', limit: 'memory', allowed: '8GB' });
    assert.match(story.replies()[0].text, /is blocked[^]*8GB \(`agent\.limits\.memory`\)/);
    assert.deepEqual(
      [story.stage, story.notes, story.ticket.spent.retries],
      ['blocked', ['start', 'overLimit'], 0],
    );
  });
});

describe('the next try of a model that is down', () => {
  const next = (outage: Outage | undefined, now: number, resetAt?: number) =>
    afterFault(outage, { ...overloaded, resetAt }, now, 10_000);

  it('backs off from two seconds to twenty, and to two minutes in a long outage', () => {
    let outage = next(undefined, 0);
    const waits = [outage.nextTry];
    while (outage.nextTry < 600 * minutes) {
      const now = outage.nextTry;
      outage = next(outage, now);
      waits.push(outage.nextTry - now);
    }
    assert.deepEqual(waits.slice(0, 7), [2000, 2000, 4000, 8000, 16_000, 20_000, 20_000]);
    assert.equal(Math.max(...waits), 2 * minutes);
  });

  it('is no later for many faults at once than for one', () => {
    assert.equal(next(next(next(undefined, 0), 0), 0).nextTry, 2000);
  });

  it('keeps to a stated time, also after a fault that states none', () => {
    assert.equal(next(next(undefined, 0, 30 * minutes), 1000).nextTry, 30 * minutes);
  });

  it('is at most six hours off, and takes no notice of a time that cannot be right', () => {
    const day = 24 * 60 * minutes;
    assert.deepEqual(
      [7 * day, 400 * day, -day, NaN].map((at) => next(undefined, 0, at).nextTry),
      [day / 4, 2000, 2000, 2000],
    );
  });
});

describe('usage in words', () => {
  const tokens = { input: 12_000, output: 5, cacheRead: 0, cacheWrite: 0 };
  const usage = { cost: 1.5, tokens, requests: 3, unpricedRequests: 0, estimatedRequests: 0 };

  it('never shows an unknown price as zero, and says when a sum is partial or estimated', () => {
    assert.deepEqual(
      [{}, { cost: null }, { unpricedRequests: 2, tokens: null }, { estimatedRequests: 1, tokens: null }].map(
        (change) => describeUsage({ ...usage, ...change }),
      ),
      [
        '$1.50 (tokens: 12,000 in, 5 out)',
        'cost unknown (tokens: 12,000 in, 5 out)',
        '$1.50, and 2 requests of unknown price',
        'about $1.50',
      ],
    );
    assert.match(describeUsage({ ...usage, cost: null, estimatedRequests: 1 }), /tokens: about 12,000 in/);
  });
});
