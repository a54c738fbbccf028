import assert from 'node:assert/strict';
import { grants, wokenByPerson } from '../../../src/domain/slots.ts';
import { message, minutes, redCi } from './samples.ts';
import { blocked, inReview, passed, question, ready, Story, waiting } from './story.ts';

const job = { kind: 'jobStarted', job: 'j1', command: 'make' } as const;
const jobEnded = { kind: 'jobEnded', job: 'j1', result: passed } as const;

describe('slots', () => {
  const starts = ['a', 'b', 'c', 'd'].map((ticket) => ({ ticket, byPerson: false, runner: null }));
  const people = ['p', 'q'].map((ticket) => ({ ticket, byPerson: true, runner: null }));
  const granted = (held, requests) =>
    grants([{ runner: 'local', maxWorkers: 3, held }], requests).map(({ ticket }) => ticket);

  it('go first come, first served, up to the limit', () => {
    assert.deepEqual(granted(1, starts), ['a', 'b']);
    assert.deepEqual(granted(3, starts), []);
  });

  it("go first to a person's wake, which may use one extra", () => {
    assert.deepEqual(granted(0, [...starts, ...people]), ['p', 'q', 'a']);
    assert.deepEqual(granted(3, [...starts, ...people]), ['p']);
    assert.deepEqual(granted(4, people), []);
    assert.deepEqual(granted(6, [...starts, ...people]), []);
  });

  it('spread new tickets over the runners, and keep the others with their own', () => {
    const runners = [
      { runner: 'local', maxWorkers: 0, held: 0 },
      { runner: 'east', maxWorkers: 2, held: 0 },
      { runner: 'west', maxWorkers: 2, held: 1 },
    ];
    const stuck = (ticket, runner) => ({ ticket, runner, byPerson: false });
    const placed = (requests) => grants(runners, requests).map(({ ticket, runner }) => `${ticket} ${runner}`);
    assert.deepEqual(placed(starts), ['a east', 'b east', 'c west']);
    assert.deepEqual(placed([stuck('x', 'away'), stuck('y', 'west'), stuck('z', 'west')]), ['y west']);
  });

  it("count a message, an extension and a retry as a person's wake, and neither CI nor a new start", () => {
    const retried = new Story().turn(blocked).take({ kind: 'retry', by: 'owner', text: '' });
    const stories = [inReview().hear(message()), inReview().extend(), retried];
    const others = [inReview().hear(redCi('c1')), new Story().hear(message())];
    assert.deepEqual(
      [...stories, ...others].map(({ ticket }) => wokenByPerson(ticket)),
      [true, true, true, false, false],
    );
  });
});

describe('jobs', () => {
  const onJob = () => new Story().beginTurn().take(job).endTurn(waiting);

  it('keep the slot, and wake the worker when they end', () => {
    const story = onJob();
    assert.deepEqual([story.stage, story.move], ['working', 'wait']);
    assert.deepEqual([story.take(jobEnded).move, story.notes], ['turn', ['jobEnded']]);
  });

  it('are killed after 30 minutes, and the worker is told', () => {
    const story = onJob().wait(30 * minutes);
    assert.equal(story.move, 'killJobs');
    assert.deepEqual(story.take({ kind: 'jobsKilled', jobs: [job.job] }).ticket.notes, [
      { kind: 'jobsKilled', because: 'overdue' },
    ]);
  });

  it('that were handed over outlive one that is overdue', () => {
    const story = new Story().beginTurn().take(job).endTurn(question).hear(message());
    story
      .beginTurn()
      .take({ ...job, job: 'slow' })
      .endTurn(waiting)
      .wait(30 * minutes);
    assert.deepEqual(story.plan.move.jobs, ['slow']);
    assert.deepEqual(
      story.take({ kind: 'jobsKilled', jobs: ['slow'] }).ticket.jobs.map(({ id }) => id),
      [job.job],
    );
  });

  it('are lost with their runner, and the worker is told', () => {
    const { ticket } = onJob().take({ kind: 'interrupted', lost: 'runner' });
    assert.deepEqual([ticket.jobs, ticket.notes], [[], [{ kind: 'jobsKilled', because: 'restart' }]]);
  });

  it('stay without limit and wake nothing once the ticket has handed over to a person', () => {
    const started = () => new Story().beginTurn().take(job);
    const delivered = started().endTurn(ready()).claimPublish().land();
    for (const story of [started().endTurn(question), started().endTurn(blocked), delivered]) {
      assert.deepEqual([story.ticket.slot, story.ticket.jobs.length, story.plan.timer], ['none', 1, null]);
      assert.equal(story.take(jobEnded).ticket.slot, 'none');
    }
  });

  it('still wake the worker after the daily cap, which lifts by itself', () => {
    const story = onJob()
      .take(jobEnded)
      .take({ kind: 'dailyCapReached', until: 90 * minutes });
    assert.deepEqual([story.stage, story.plan.timer?.at], ['blocked', 90 * minutes]);
    assert.match(story.replies()[0].text, /budgets\.dailyCost/);
    assert.deepEqual([story.wait(90 * minutes).stage, story.notes], ['queued', ['jobEnded']]);
  });
});

describe('failures and budgets', () => {
  const failure = (transient: boolean) => ({ kind: 'failed', transient, reason: 'Overloaded' }) as const;

  it('tries a transient failure three more times with back-off, then fails', () => {
    const story = new Story();
    for (const delay of [10_000, 20_000, 40_000]) {
      story.beginTurn().endTurn(undefined, failure(true));
      assert.deepEqual([story.move, story.plan.timer?.at], ['wait', story.now + delay]);
      story.wait(delay);
    }
    assert.equal(story.beginTurn().endTurn(undefined, failure(true)).stage, 'failed');
    assert.deepEqual(story.said(), ['failed on github:1']);
  });

  it('delivers nothing from a turn that reported ready and then failed', () => {
    const story = new Story().beginTurn().endTurn(ready(), failure(false));
    assert.deepEqual([story.stage, story.ticket.delivery], ['failed', null]);
  });

  for (const budget of ['turn', 'silence'] as const) {
    it(`blocks past budgets.${budget}, and says so`, () => {
      const [reply] = new Story().beginTurn().endTurn(undefined, { kind: 'overBudget', budget }).replies();
      assert.match(reply.text, new RegExp(`is blocked[^]*budgets\\.${budget}\``));
    });
  }

  it("blocks the eleventh turn between people's messages", () => {
    const story = new Story();
    for (let turn = 0; turn < 10; turn++) story.beginTurn().take(job).endTurn(waiting).take(jobEnded);
    assert.match(story.replies()[0].text, /10 turns/);
    assert.deepEqual([story.stage, story.hear(message()).stage], ['blocked', 'queued']);
  });
});

describe('recovery', () => {
  it('issues an interrupted turn again with a note, at no cost in retries, and refuses the old one', () => {
    const story = new Story().beginTurn();
    const { epoch } = story.ticket;
    story.take({ kind: 'interrupted', lost: 'workflow' });
    assert.deepEqual([story.notes, story.ticket.spent.retries], [['start', 'interrupted'], 0]);
    assert.match(
      story.beginTurn().refusal({ kind: 'reported', epoch, report: ready() }) ?? '',
      /turn is over/,
    );
  });

  it('prepares again when the directory has gone', () => {
    const story = inReview().hear(message()).take({ kind: 'slotGranted' });
    assert.equal(story.endTurn(undefined, { kind: 'unprepared' }).move, 'prepare');
  });

  it('prepares again, at no cost in retries, however often a turn is put off', () => {
    const story = inReview().hear(message()).take({ kind: 'slotGranted' });
    for (let round = 0; round < 6; round++) {
      assert.equal(story.endTurn(undefined, { kind: 'putOff', reason: 'GitHub is down.' }).move, 'prepare');
      story.take({ kind: 'prepared', result: { passed: true, output: '' } });
    }
    assert.equal(story.move, 'turn');
  });

  it('remembers the instructions that a session has read, until another replaces it', () => {
    const opened = (session: string) => ({ kind: 'sessionOpened', session }) as const;
    const story = new Story().beginTurn().take(opened('s1')).endTurn().beginTurn();
    assert.equal(story.take(opened('s1')).ticket.session?.instructions, 'digest');
    assert.equal(story.take(opened('s2')).ticket.session?.instructions, null);
  });
});
