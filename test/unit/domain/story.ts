import assert from 'node:assert/strict';
import type { Budgets } from '../../../src/domain/budgets.ts';
import type { PublishResult, DeliveryRejection } from '../../../src/domain/delivery.ts';
import type { TriggerEvent, TicketEvent } from '../../../src/domain/events.ts';
import type { Holding } from '../../../src/domain/inbox.ts';
import type { TicketOpening } from '../../../src/domain/open-ticket.ts';
import { planNextSteps } from '../../../src/domain/plan.ts';
import type { Reply } from '../../../src/domain/receipt.ts';
import { reduceTicket } from '../../../src/domain/reduce-ticket.ts';
import type { Report, Ticket } from '../../../src/domain/ticket.ts';
import type { Trigger } from '../../../src/domain/trigger.ts';
import type { TurnEnding } from '../../../src/domain/turn.ts';
import { budgets, heard, newTicket, owner, pullRequest } from './samples.ts';

type WithoutEpoch<Event> = Event extends unknown ? Omit<Event, 'epoch'> & { epoch?: number } : never;
type Told = WithoutEpoch<TicketEvent>;

export const ready = (commit = 'c1'): Report => ({
  state: 'ready',
  commit,
  summary: 'Done.',
  resolves: true,
});
export const question: Report = { state: 'waiting', summary: 'Two guides.', question: 'Which one?' };
export const waiting: Report = { state: 'waiting', summary: 'Waiting.' };
export const blocked: Report = { state: 'blocked', summary: 'No access.' };
export const passed = { passed: true, output: '' };

/** One ticket under the pure rules. The test plays the host, and an event that is refused fails it. */
export class Story {
  ticket: Ticket;
  now = 0;
  readonly budgets: Budgets;
  readonly holdings = new Map<string, Holding>();
  #replies: Reply[] = [];

  constructor(opening: Partial<TicketOpening> = {}, changedBudgets: Partial<Budgets> = {}) {
    this.ticket = newTicket(opening);
    this.budgets = { ...budgets, ...changedBudgets };
  }

  get plan() {
    return planNextSteps(this.ticket, { paused: false, autoMerge: false, idleBudget: this.budgets.idle });
  }

  get stage() {
    return this.plan.stage;
  }

  get move() {
    return this.plan.move.kind;
  }

  get notes() {
    return this.ticket.notes.map((note) => note.kind);
  }

  /** What it has said since the test last looked. */
  replies() {
    return this.#replies.splice(0);
  }

  said() {
    return this.replies().map(({ kind, to }) => `${kind} on ${to.thread}`);
  }

  refusal(event: Told) {
    return this.#step(event).refusal;
  }

  take(event: Told) {
    const { ticket, replies, holdings, refusal } = this.#step(event);
    assert.equal(refusal, undefined, `${event.kind} was refused: ${refusal}`);
    this.ticket = ticket;
    this.#replies.push(...replies);
    for (const holding of holdings) this.holdings.set(holding.trigger, holding);
    return this;
  }

  hear(trigger: Trigger, how: Partial<TriggerEvent> = {}) {
    return this.take(heard(trigger, how));
  }

  extend(thread = this.ticket.origin.thread) {
    return this.take({ kind: 'extended', by: owner, to: { thread }, acknowledgement: 'The FAQ too.' });
  }

  wait(milliseconds: number) {
    this.now += milliseconds;
    return this.take({ kind: 'timePassed' });
  }

  beginTurn() {
    if (this.stage === 'queued') this.take({ kind: 'slotGranted' });
    if (this.move === 'prepare') this.take({ kind: 'prepared', result: passed });
    return this.take({ kind: 'turnBegan', instructions: 'digest', promptRevision: 0 });
  }

  endTurn(report?: Report, ending: TurnEnding = { kind: 'finished' }) {
    if (report) this.take({ kind: 'reported', report });
    return this.take({ kind: 'turnEnded', result: { ending, read: this.ticket.turn?.inputs ?? [] } });
  }

  turn(report?: Report) {
    return this.beginTurn().endTurn(report);
  }

  claimPublish() {
    this.take({ kind: 'inspected', verdict: { kind: 'clear', check: false } });
    return this.take({ kind: 'claimed', write: 'publish' });
  }

  land(landing: PublishResult | DeliveryRejection = { kind: 'pushed', pull: pullRequest() }) {
    return this.take({ kind: 'published', landing });
  }

  /** A whole turn, and the push of its commit. */
  deliver(commit = 'c1', pull = pullRequest({ head: commit })) {
    return this.turn(ready(commit)).claimPublish().land({ kind: 'pushed', pull });
  }

  findNothingNew() {
    return this.take({ kind: 'inspected', verdict: { kind: 'nothingNew' } });
  }

  finish() {
    return this.take({ kind: 'assignmentEnded' });
  }

  #step(event: Told) {
    return reduceTicket(this.ticket, { epoch: this.ticket.epoch, ...event }, this.now, this.budgets);
  }
}

/** A ticket whose pull request, #2 at c1, waits for a review. */
export function inReview(opening: Partial<TicketOpening> = {}) {
  const story = new Story(opening).deliver();
  story.replies();
  return story;
}
