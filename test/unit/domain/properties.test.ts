import assert from 'node:assert/strict';
import fc from 'fast-check';
import { planIn } from '../../../src/domain/approval-words.ts';
import type { TicketEvent } from '../../../src/domain/events.ts';
import { headline } from '../../../src/domain/headline.ts';
import { extensionIsUnread, isHeld, wantsTurn } from '../../../src/domain/inbox.ts';
import { openPull } from '../../../src/domain/pulls.ts';
import { type Reduction, reduceTicket } from '../../../src/domain/reduce-ticket.ts';
import { needsPerson, stageOf } from '../../../src/domain/stage.ts';
import type { Ticket } from '../../../src/domain/ticket.ts';
import { anyIntervention, anyTrigger, Dice, owedEvent, planFor, rolls, tightBudgets } from './generated.ts';
import { heard, issue, newTicket, personsPull } from './samples.ts';

interface Moment extends Reduction {
  readonly before: Ticket;
  readonly event: TicketEvent;
}

const origins = [issue, issue, issue, personsPull(), personsPull({ fork: true })];
const histories = fc
  .tuple(fc.constantFrom(...origins), fc.constantFrom(false, false, false, true), rolls(200))
  .map(([thread, needsPlan, numbers]) => {
    const moments: Moment[] = [];
    let ticket = { ...newTicket({ thread }), needsPlan };
    let now = 0;
    for (const dice of numbers.map((number) => new Dice(number))) {
      const event = (dice.oneIn(4) ? undefined : owedEvent(ticket, dice)) ?? fromOutside(ticket, dice, now);
      if (event.kind === 'timePassed') now = Math.max(now, planFor(ticket).timer?.at ?? now);
      const result = reduceTicket(Object.freeze(ticket), event, now, tightBudgets);
      moments.push({ ...result, before: ticket, event });
      ticket = result.ticket;
    }
    return moments;
  });

/** Any message may come as `given`, a bot's too: the rules must not rely on the routing. */
function fromOutside(ticket: Ticket, dice: Dice, now: number): TicketEvent {
  if (dice.oneIn(ticket.claim ? 2 : 4)) return anyIntervention(ticket, dice, now);
  const route = ticket.outcome || dice.oneIn(10) ? 'given' : 'subscription';
  return heard(anyTrigger(ticket, dice), { route, anyoneWakes: dice.oneIn(5), fromAuthor: dice.oneIn(2) });
}

describe('for any order of events', () => {
  let all: Moment[][];
  before(() => {
    all = fc.sample(histories, { seed: 3, numRuns: 400 });
  });

  /** A failure shows the events that led to it. */
  function always(check: (moment: Moment) => void) {
    for (const history of all) {
      for (const [index, moment] of history.entries()) {
        try {
          check(moment);
        } catch (cause) {
          const events = history.slice(0, index + 1).filter(({ refusal }) => !refusal);
          throw new Error(
            `${String(cause)}\nAfter:\n${events.map(({ event }) => headline(event)).join('\n')}`,
            { cause },
          );
        }
      }
    }
  }

  const fromMachine = (event: TicketEvent) =>
    event.kind === 'heard' && (event.trigger.kind !== 'message' || event.trigger.sender.kind !== 'person');

  it('the histories reach the deep states', () => {
    const reached = new Set<string>();
    const wanted = new Set([
      ...['queued', 'working', 'question', 'approval', 'blocked', 'failed', 'review', 'idle'],
      ...['completed', 'merged', 'closed', 'dropped', 'stopped', 'handled', 'returned'],
      ...['check', 'publish', 'merge', 'killJobs', 'breach', 'checkFailed', 'undelivered', 'newBranch'],
    ]);
    always(({ before, event, ticket, holdings, replies, refusal }) => {
      const facts = {
        'a stop that crosses a push': ticket.stop?.landed,
        'a stop that crosses a merge': ticket.stop && ticket.claim === 'merge',
        'a second pull request': ticket.pulls.filter((pull) => pull.openedByTicket).length > 1,
        'a resumption while it closes': before.outcome && !ticket.outcome && before.slot === 'held',
        'CI or a bot on hold': before.hold && fromMachine(event) && !refusal,
        'CI or a bot after the end': before.outcome && fromMachine(event),
        'rounds that ran out': replies.some(({ text }) => text.includes('rounds of my work')),
        'a daily cap that lifted': before.hold?.until && event.kind === 'timePassed',
        'a message while it waits for the model': before.awaitsModel && holdings.length > 0,
        'a turn that the daily cap ends': before.turn && event.kind === 'dailyCapReached' && !refusal,
        'a report that outlives a cap': event.result?.ending?.kind === 'capped' && ticket.delivery,
        'an approval that resumes a delivery': event.kind === 'approved' && !refusal && ticket.delivery,
        'an approval during other work': ticket.approval?.isGiven,
        'one commit that is too large twice': before.approval && event.landing?.kind === 'oversized',
        'a commit with no approved plan': ticket.notes.some(({ kind }) => kind === 'planMissing'),
        'a push under a plan': event.landing?.kind === 'pushed' && ticket.approvedPlan,
        'an approval of an older plan': refusal?.includes('not of plan'),
        'an approval that a revision overtakes':
          before.notes.some(({ kind }) => kind === 'planApproved') && before.turn?.report && ticket.approval,
        'an extension of an approved plan':
          event.kind === 'extended' && before.approvedPlan && ticket.needsPlan,
        'a new title with no commit': ticket.delivery?.isTextOnly,
        'an end with a message unread': ticket.outcome && holdings.length > 0,
      };
      const labels = Object.entries(facts).flatMap(([label, holds]) => (holds ? [label] : []));
      const states = [
        planFor(ticket).move.kind,
        ticket.outcome ?? stageOf(ticket),
        ...holdings.map(({ state }) => state),
      ];
      for (const label of [...labels, ...states, ...ticket.notes.map(({ kind }) => kind)]) reached.add(label);
      for (const label of Object.keys(facts)) wanted.add(label);
    });
    assert.deepEqual(
      [...wanted].filter((label) => !reached.has(label)),
      [],
    );
  });

  it('a message stays in the inbox exactly until it is handled or returned', () => {
    always(({ before, ticket, holdings }) => {
      const unread = new Set(before.inbox.filter(isHeld).map(({ id }) => id));
      for (const { trigger, state } of holdings) {
        if (state === 'unread') unread.add(trigger);
        else assert.ok(unread.delete(trigger), `${trigger} was ${state} but not unread`);
      }
      assert.deepEqual(
        ticket.inbox.filter(isHeld).map(({ id }) => id),
        [...unread],
      );
      if (ticket.outcome) assert.equal(unread.size, 0);
    });
  });

  it('a stopped ticket causes no effect but its one stop notice', () => {
    always(({ before, event, ticket, replies, holdings, refusal }) => {
      if (!ticket.stop) return;
      const noticeIsDue = event.kind === 'assignmentEnded' && !refusal;
      assert.deepEqual(
        replies.map(({ kind }) => kind),
        noticeIsDue ? ['stopped'] : [],
      );
      const { move, timer, outcome } = planFor(ticket);
      assert.deepEqual(
        [outcome, timer, ticket.assignments.length],
        ['stopped', null, before.assignments.length],
      );
      assert.ok(['finish', 'killJobs', 'wait', before.claim].includes(move.kind), move.kind);
      if (before.stop) assert.deepEqual(holdings, []);
    });
  });

  it('CI and bots never lift a hold, clear a question or resume a ticket', () => {
    always(({ before, event, ticket, holdings }) => {
      if (!fromMachine(event)) return;
      const isReopening = before.outcome === 'closed' && event.trigger?.state === 'open';
      if (before.outcome && !isReopening) assert.equal(ticket.outcome, before.outcome);
      if (before.hold && !ticket.outcome)
        assert.deepEqual([ticket.hold, ticket.slot], [before.hold, before.slot]);
      if (before.question && !ticket.outcome) assert.notEqual(ticket.question, null);
      assert.ok(holdings.every(({ state }) => state === 'returned'));
    });
  });

  it('no slot is leaked: whoever has one has a move or a timer, and an ending frees it in a few moves', () => {
    always(({ ticket }) => {
      const { move, timer } = planFor(ticket);
      if (ticket.slot === 'held') assert.ok(move.kind !== 'wait' || timer);
      // A push that has begun is seen through by control, also when its slot went with a lost runner.
      const outlivesRunner = ticket.claim !== null && ticket.runner === null;
      if (['prepare', 'turn', 'inspect', 'check', 'publish'].includes(move.kind) && !outlivesRunner)
        assert.equal(ticket.slot, 'held');
      if (!ticket.outcome) return;
      let last = ticket;
      for (let moves = 0; moves < 3; moves++) {
        const event = owedEvent(last, new Dice(0));
        if (event) last = reduceTicket(last, event, 0, tightBudgets).ticket;
      }
      assert.deepEqual(
        [last.slot, last.jobs, last.claim, planFor(last).assignment],
        ['none', [], null, null],
      );
    });
  });

  it('no open ticket goes quiet: it works, has a deadline, or has told a person that it waits', () => {
    always(({ before, ticket, replies }) => {
      const { stage, timer, assignment } = planFor(ticket);
      if (stage === 'ended') return;
      assert.notEqual(assignment, null);
      if (stage === 'idle') assert.ok(timer ?? openPull(ticket)?.delivered);
      if (ticket.inbox.some(isHeld) || extensionIsUnread(ticket))
        assert.ok(ticket.slot !== 'none' || ticket.hold || ticket.awaitsModel);
      const newlyWaits = (ticket.hold && !before.hold) ?? (ticket.question && !before.question);
      if (newlyWaits && needsPerson(stage)) assert.notDeepEqual(replies, []);
    });
  });

  it('a ticket that waits for the model is queued, owes a turn, and has no slot and no deadline of its own', () => {
    always(({ ticket }) => {
      if (!ticket.awaitsModel) return;
      const { slot, turn, delivery, idleSince, retryAt } = ticket;
      assert.deepEqual([stageOf(ticket), wantsTurn(ticket), slot], ['queued', true, 'none']);
      assert.deepEqual([turn, delivery, idleSince, retryAt], [null, null, null, null]);
    });
  });

  it('a ticket at the stage approval has no slot and no deadline, and its notice named that very commit or plan', () => {
    for (const history of all) {
      let notice = '';
      for (const { ticket, replies } of history) {
        const told = replies.find(({ kind }) => kind === 'approval')?.text;
        notice = told ?? notice;
        if (stageOf(ticket) !== 'approval') continue;
        const { subject, isGiven = false, number, text, delivery } = ticket.approval;
        assert.deepEqual([ticket.slot, planFor(ticket).timer, isGiven], ['none', null, false]);
        if (subject === 'plan') assert.deepEqual(planIn(notice), { number, text });
        else assert.ok(notice.includes(`\`${delivery.commit}\``), notice);
      }
    }
  });

  it('once a plan is wanted or posted, no push begins until a person has approved the newest', () => {
    for (const history of all) {
      // Kept from the events and the replies alone, so that it does not rest on the ticket's own account.
      let isLocked = history[0]?.before.needsPlan;
      let posted;
      for (const { event, ticket, replies, refusal } of history) {
        if (refusal) continue;
        if (event.kind === 'planRequired' || event.planFirst) [isLocked, posted] = [true, undefined];
        if (event.kind === 'extended') posted = undefined;
        if (event.kind === 'approved' && isLocked) {
          assert.equal(event.plan ?? posted?.number, posted.number);
          assert.deepEqual(ticket.approvedPlan, { ...posted, by: 'owner' });
          isLocked = false;
        }
        const notice = replies.find(({ kind, text }) => kind === 'approval' && planIn(text));
        if (notice) [isLocked, posted] = [true, planIn(notice.text)];
        const mayPush =
          planFor(ticket).move.kind === 'publish' && !ticket.claim && !ticket.delivery.isTextOnly;
        assert.ok(!(isLocked && mayPush), history.map((moment) => headline(moment.event)).join('\n'));
      }
    }
  });

  it('no ticket completes while its plan waits, or before the worker has read of the approval', () => {
    always(({ before, ticket }) => {
      const isOwed =
        before.approval?.subject === 'plan' || before.notes.some(({ kind }) => kind === 'planApproved');
      if (isOwed && !before.turn && !before.earlierOutcome) assert.notEqual(ticket.outcome, 'completed');
    });
  });

  it('a size is waived only by an approval, and only for the commit that waited', () => {
    always(({ before, event, ticket, replies }) => {
      if (ticket.sizeWaivedFor !== before.sizeWaivedFor)
        assert.deepEqual([event.kind, ticket.sizeWaivedFor], ['approved', before.approval?.delivery.commit]);
      if (event.landing?.kind !== 'oversized') return;
      assert.deepEqual(ticket.spent, before.spent);
      if (ticket.delivery) assert.equal(ticket.delivery.commit, ticket.sizeWaivedFor);
      if (before.approval) assert.ok(replies.every(({ kind }) => kind !== 'approval'));
    });
  });

  it('a cap or an outage uses no retry and no turn, and loses no message', () => {
    always(({ before, event, ticket, holdings }) => {
      const ending = event.result?.ending;
      const isCutOff =
        (ending?.kind === 'capped' || ending?.fault?.kind === 'passing') && !before.turn?.report;
      if (!isCutOff && !['modelAwaited', 'dailyCapReached', 'ticketCapReached'].includes(event.kind)) return;
      assert.deepEqual(ticket.spent, before.spent);
      assert.ok(holdings.every(({ state }) => state === 'returned'));
      assert.ok(ticket.turns >= 0);
    });
  });

  it('an acknowledged extension is never forgotten in silence', () => {
    always(({ before, event, ticket, replies }) => {
      const unseen = before.notes.slice(before.turn?.notes ?? 0).some(({ kind }) => kind === 'extended');
      if (!(unseen || (event.kind === 'extended' && replies.length > 0)) || extensionIsUnread(ticket)) return;
      const toldAlready =
        before.hold !== null || replies.some(({ kind }) => ['blocked', 'failed'].includes(kind));
      assert.ok(ticket.stop ?? (toldAlready || replies.some(({ kind }) => kind === 'result')));
    });
  });

  it("a move's result that comes twice is refused the second time", () => {
    always(({ before, event, ticket }) => {
      if (ticket.epoch === before.epoch || !('epoch' in event)) return;
      assert.notEqual(reduceTicket(ticket, event, 0, tightBudgets).refusal, undefined);
    });
  });
});
