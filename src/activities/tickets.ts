import type { MoveResult } from '../domain/events.ts';
import { type Move, type Plan, planOf } from '../domain/plan.ts';
import type { Notice, TicketSignal } from '../domain/signal.ts';
import { apply } from '../ledger/applying.ts';
import { conditionsOf } from '../ledger/facts.ts';
import { clearProblem } from '../ledger/problems.ts';
import { stopTicket } from '../ledger/stopping.ts';
import { currentTicket, markSeen, planFor, readTicket } from '../ledger/tickets.ts';
import type { Tx } from '../ledger/transaction.ts';
import type { Control } from './control.ts';
import { catchUpOn } from './treating.ts';

/** A signal, as a ticket's workflow got it. */
export interface News extends Notice {
  readonly name: TicketSignal;
}

export interface TicketView {
  readonly title: string;
  readonly requester: string;
  readonly thread: string;
  readonly plan: Plan;
}

export interface TicketActivities {
  /** Applies the news unless it is recorded already, and a timer that has run out. */
  catchUp(ticket: string, news: News | undefined): Promise<TicketView>;
  /** A turn that an earlier run of the workflow began is lost with it. Gives what `record` gives. */
  takeOver(ticket: string, assignment: number): Promise<Move | null>;
  /** Records a move's result, if there is one. Gives the next move, or null once the assignment has ended. */
  record(ticket: string, assignment: number, result: MoveResult | undefined): Promise<Move | null>;
}

/** What a signal does when no one recorded it first, as when it is sent with Temporal's own CLI or UI. */
async function applySignal(tx: Tx, ticket: string, { name, id }: News): Promise<void> {
  const by = 'the operator';
  if (name === 'retry') await apply(tx, ticket, id, { kind: 'retry', by, text: '' });
  if (name === 'stop') await stopTicket(tx, ticket, id, { by });
}

export function ticketActivities({ ledger }: Control): TicketActivities {
  async function owedBy(ticket: string, assignment: number): Promise<Move | null> {
    const conditions = await conditionsOf(ledger.db, ledger.options.budgets);
    const plan = planOf(await readTicket(ledger.db, ticket), conditions);
    return plan.assignment === assignment ? plan.move : null;
  }

  return {
    catchUp: (id, news) =>
      ledger.transact(async (tx) => {
        if (news) await applySignal(tx, id, news);
        const { timer } = await planFor(tx, id);
        if (timer && timer.at <= tx.now) await apply(tx, id, undefined, { kind: 'timePassed' });
        const plan = await planFor(tx, id);
        await markSeen(tx, id, plan);
        const { title, requester, origin } = await currentTicket(tx, id);
        return { title, requester: requester.login, thread: origin.thread, plan };
      }),

    async takeOver(ticket, assignment) {
      if ((await owedBy(ticket, assignment))?.kind === 'turn') {
        await ledger.transact((tx) =>
          apply(tx, ticket, undefined, { kind: 'interrupted', lost: 'workflow' }),
        );
      }
      return owedBy(ticket, assignment);
    },

    async record(ticket, assignment, result) {
      if (result) await ledger.transact((tx) => recordResult(tx, ticket, result));
      return owedBy(ticket, assignment);
    },
  };
}

/** A result that is recorded again finds its epoch past, and is refused. */
async function recordResult(tx: Tx, id: string, result: MoveResult): Promise<void> {
  const before = await currentTicket(tx, id);
  const { ticket, refusal } = await apply(tx, id, undefined, result);
  if (refusal !== undefined) return;
  await clearProblem(tx.db, `delivery/${id}`);
  // People and CI can be quicker on a new pull request than the record of its opening.
  for (const { thread } of ticket.subscriptions) {
    if (!before.subscriptions.some((known) => known.thread === thread)) await catchUpOn(tx, id, thread, 0);
  }
}
