// Generated histories. A list of random numbers is read against the ticket's state, so that most events are
// the ones that it owes and a history gets far, while anything from outside can come at any point.
import fc from 'fast-check';
import type { InspectionPassed, PublishResult, DeliveryRejection } from '../../../src/domain/delivery.ts';
import type { TicketEvent } from '../../../src/domain/events.ts';
import { heldInTurn, steeringInputs } from '../../../src/domain/inbox.ts';
import { type Plan, planNextSteps } from '../../../src/domain/plan.ts';
import { openPull } from '../../../src/domain/pulls.ts';
import type { Report, Ticket } from '../../../src/domain/ticket.ts';
import type { Trigger } from '../../../src/domain/trigger.ts';
import type { TurnEnding } from '../../../src/domain/turn.ts';
import * as sample from './samples.ts';
import { blocked, passed, question, ready, waiting } from './story.ts';

/** Small enough for a short history to run out of them. */
export const tightBudgets = { ...sample.budgets, turns: 4, rounds: 1, corrections: 1, retries: 1 };

export const planFor = (ticket: Ticket): Plan =>
  planNextSteps(ticket, { paused: false, autoMerge: true, idleBudget: tightBudgets.idle });

export const rolls = (length: number) =>
  fc.array(fc.noBias(fc.maxSafeNat()), { maxLength: length, size: 'max' });

/** Makes several choices from one random number. */
export class Dice {
  #rest: number;

  constructor(roll: number) {
    this.#rest = roll;
  }

  oneIn(sides: number) {
    return this.#roll(sides) === sides - 1;
  }

  pick<const Option>(...options: Option[]) {
    return options[this.#roll(options.length)];
  }

  #roll(sides: number) {
    const face = this.#rest % sides;
    this.#rest = Math.floor(this.#rest / sides);
    return face;
  }
}

export function anyTrigger(ticket: Ticket, dice: Dice): Trigger {
  const { thread, head } = ticket.pulls.at(-1) ?? { thread: ticket.origin.thread, head: 'none' };
  const where = dice.pick(ticket.origin.thread, thread);
  const addressee = dice.pick('steward', 'nobody', 'nobody', 'others');
  if (dice.oneIn(3)) return sample.message({ thread: where, addressee });
  const sender = dice.pick(sample.helper, sample.helper, sample.outsider, sample.unlistedBot);
  return dice.pick<Trigger>(
    sample.message({ thread: where, addressee, sender }),
    sample.message({ thread: where, addressee, sender }),
    sample.redCi(head, thread),
    sample.redCi(ticket.delivery?.commit ?? head, thread),
    sample.greenCi(head, thread),
    sample.conflict(head, thread),
    sample.pullIs(dice.pick('merged', 'closed', 'open'), head, thread),
    sample.pullIs('open', dice.pick('pushed-by-a-person', head), thread),
    sample.threadWas(dice.pick('closed', 'reopened', 'locked', 'unlocked'), ticket.origin.thread),
  );
}

export function anyIntervention(ticket: Ticket, dice: Dice, now: number): TicketEvent {
  if (dice.oneIn(ticket.claim ? 2 : 12)) return { kind: 'stop', by: 'owner' };
  if (ticket.hold && dice.oneIn(2)) return { kind: 'retry', by: 'owner', text: '' };
  if (dice.oneIn(ticket.approval ? 2 : 20))
    return { kind: 'approved', by: 'owner', plan: dice.pick(undefined, undefined, 1, 2) };
  if (dice.oneIn(30)) return { kind: 'planRequired' };
  return dice.pick<TicketEvent>(
    { kind: 'retry', by: 'owner', text: '' },
    { kind: 'extended', by: sample.owner, to: ticket.origin, acknowledgement: '', planFirst: dice.oneIn(6) },
    { kind: 'policyChanged', version: 'v2', changes: ['A limit changed.'] },
    { kind: 'interrupted', lost: dice.pick('workflow', 'runner') },
    { kind: 'runnerLost', runner: 'local' },
    { kind: 'dailyCapReached', until: now + 60 * sample.minutes },
    dice.pick<TicketEvent>({ kind: 'dailyCapLifted' }, { kind: 'modelWaitEnded' }),
    { kind: 'jobEnded', job: ticket.jobs[0]?.id ?? 'none', result: passed },
    { kind: 'reported', epoch: ticket.epoch - 1, report: ready() },
  );
}

/** What the host, the runner or the worker does next, or nothing if the ticket waits for others. */
export function owedEvent(ticket: Ticket, dice: Dice): TicketEvent | undefined {
  const { move, timer } = planFor(ticket);
  const { epoch } = move;
  const result = { passed: !dice.oneIn(move.kind === 'check' ? 2 : 12), output: '' };
  const objection = dice.pick<DeliveryRejection>(
    { kind: 'breach', breaches: ['Too big.'] },
    { kind: 'diverged' },
    { kind: 'forbiddenBase', base: 'release' },
  );
  switch (move.kind) {
    case 'wait':
      if (ticket.slot === 'wanted') return { kind: 'slotGranted' };
      if (ticket.awaitsModel && dice.oneIn(2)) return { kind: 'modelWaitEnded' };
      return timer ? { kind: 'timePassed' } : undefined;
    case 'prepare':
      if (dice.oneIn(12)) return { kind: 'runnerFailed', epoch, move: 'prepare', reason: 'No disk.' };
      if (dice.oneIn(20)) return { kind: 'slotYielded' };
      return { kind: 'prepared', epoch, result };
    case 'turn':
      return turnEvent(ticket, dice);
    case 'inspect': {
      const clear = { kind: 'clear', check: dice.oneIn(3) } as const;
      return {
        kind: 'inspected',
        epoch,
        verdict: dice.pick<DeliveryRejection | InspectionPassed>(clear, clear, clear, clear, objection, {
          kind: 'nothingNew',
        }),
      };
    }
    case 'check':
      return { kind: 'checked', epoch, commit: move.commit ?? '', command: 'npm test', result };
    case 'publish': {
      if (!ticket.claim && !ticket.delivery?.isTextOnly && dice.oneIn(ticket.approval ? 2 : 5))
        return { kind: 'published', epoch, landing: { kind: 'oversized', excesses: ['Too big.'] } };
      if (!ticket.claim) return { kind: 'claimed', epoch, write: 'publish' };
      const pull = sample.pullRequest({
        number: openPull(ticket)?.number ?? 100 * Number(ticket.id.slice(2)) + ticket.branchCount,
      });
      const refused = dice.pick<DeliveryRejection | PublishResult>(objection, {
        kind: 'rejected',
        what: 'push',
        words: 'No.',
      });
      if (ticket.delivery?.isTextOnly)
        return {
          kind: 'published',
          epoch,
          landing: { kind: 'described', remarks: dice.pick([], ['Kept.']) },
        };
      const landed = ticket.line.fork
        ? ({ kind: 'patch', patch: '+' } as const)
        : ({ kind: 'pushed', pull } as const);
      return { kind: 'published', epoch, landing: dice.oneIn(8) ? refused : landed };
    }
    case 'merge':
      if (!ticket.claim && dice.oneIn(3)) return { kind: 'claimed', epoch, write: 'merge' };
      return {
        kind: 'mergeConsidered',
        epoch,
        asked: ticket.merge.asked,
        refusal: ticket.claim ? null : 'Not yet.',
      };
    case 'killJobs':
      return { kind: 'jobsKilled', epoch, jobs: move.jobs ?? [] };
    case 'finish':
      return { kind: 'assignmentEnded', epoch };
  }
}

function turnEvent(ticket: Ticket, dice: Dice): TicketEvent {
  const { epoch, turn } = ticket;
  if (!turn && dice.oneIn(12))
    return dice.oneIn(4) ? { kind: 'ticketCapReached', spent: 20 } : { kind: 'modelAwaited' };
  if (!turn) return { kind: 'turnBegan', epoch, instructions: 'digest', promptRevision: 0 };
  if (steeringInputs(ticket).length > 0 && dice.oneIn(2)) return { kind: 'steered', epoch };
  const [held] = heldInTurn(ticket);
  if (held && dice.oneIn(3)) return { kind: 'handedBack', epoch, message: held.id, reason: 'Out of scope.' };
  if (dice.oneIn(12)) return { kind: 'jobStarted', job: `j${epoch}-${ticket.jobs.length}`, command: 'make' };
  if (dice.oneIn(20)) return { kind: 'replied', epoch, to: ticket.origin, text: 'Yes.' };
  if (!turn.report && !dice.oneIn(8)) {
    if (dice.oneIn(ticket.needsPlan ? 2 : 40))
      return {
        kind: 'reported',
        epoch,
        report: { state: 'plan', summary: dice.pick('One way.', 'Another.') },
      };
    const other = dice.pick<Report>(question, waiting, waiting, blocked, {
      state: 'dropped',
      summary: 'No need.',
    });
    const commit = ticket.approval?.delivery && dice.oneIn(2) ? ticket.approval.delivery.commit : `c${epoch}`;
    const offer = { ...ready(commit), ...(dice.oneIn(2) && { title: 'A title' }) };
    return { kind: 'reported', epoch, report: dice.oneIn(3) ? other : offer };
  }
  const trouble = dice.pick<TurnEnding>(
    { kind: 'cutShort' },
    { kind: 'interrupted' },
    { kind: 'overBudget', budget: 'turn' },
    { kind: 'failed', transient: true, reason: '503' },
    { kind: 'failed', transient: false, reason: '401' },
    { kind: 'capped', cap: 'ticketCost' },
    { kind: 'overLimit', limit: 'memory', allowed: '8GB' },
    {
      kind: 'modelFailed',
      fault: { kind: 'passing', reason: '529' },
      wasAnswered: turn.report !== null || dice.oneIn(2),
    },
    { kind: 'modelFailed', fault: { kind: 'lasting', reason: '404' }, wasAnswered: true },
  );
  const ending = dice.oneIn(6) ? trouble : ({ kind: 'finished' } as const);
  return { kind: 'turnEnded', epoch, result: { ending, read: turn.inputs } };
}
