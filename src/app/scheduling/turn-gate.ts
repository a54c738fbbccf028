// What the caps and the model's outages do to a ticket as its turns begin and end.
import type { StepResult } from '../../domain/events.ts';
import { owedStep } from '../../domain/plan.ts';
import type { Reduction } from '../../domain/reduce-ticket.ts';
import { eventRefusal } from '../../domain/rules/refusals.ts';
import { apply } from '../../ledger/apply-event.ts';
import { currentTicket } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { ticketCaller } from './callers.ts';
import { endOutage, mayCallModel, noteFault, noteTicketAnswered, tryModelNow } from './outages.ts';
import { holdTicketAtCap } from './spending.ts';

/** Whether the turn that a ticket owes may begin. If not, the ticket gives up its slot and waits. */
export async function admitTurn(tx: Tx, id: string): Promise<boolean> {
  const ticket = await currentTicket(tx, id);
  if (ticket.turn || owedStep(ticket) !== 'turn' || (await holdTicketAtCap(tx, id))) return false;
  const caller = await ticketCaller(tx, ticket);
  // A person who retries may have bought more, or changed the key.
  if (ticket.notes.some(({ kind }) => kind === 'retry')) await tryModelNow(tx, caller);
  if (await mayCallModel(tx, caller)) return true;
  await apply(tx, id, undefined, { kind: 'modelAwaited' });
  return false;
}

/** Applies a turn's end, with what it shows of the model and what a cap makes of the next turn. */
export async function applyTurnEnd(
  tx: Tx,
  id: string,
  event: Extract<StepResult, { kind: 'turnEnded' }>,
): Promise<Reduction> {
  const ticket = await currentTicket(tx, id);
  if (eventRefusal(ticket, event) !== undefined) return apply(tx, id, undefined, event);
  const { ending, read } = event.result;
  const caller = await ticketCaller(tx, ticket);
  const fault = ending.kind === 'modelFailed' ? ending.fault : undefined;
  if (ending.kind === 'finished') await noteTicketAnswered(tx, ticket);
  // Each waiting ticket is to learn of it too.
  if (fault?.kind === 'lasting') await endOutage(tx, caller);
  if (fault?.kind === 'passing' && (await noteFault(tx, caller, id, fault)) === 'own') {
    const failed = { kind: 'failed', transient: true, reason: fault.reason } as const;
    return apply(tx, id, undefined, { ...event, result: { ending: failed, read } });
  }
  const ended = await apply(tx, id, undefined, event);
  if (ending.kind === 'capped') await holdTicketAtCap(tx, id);
  if (fault?.kind === 'passing') await apply(tx, id, undefined, { kind: 'modelAwaited' });
  return ended;
}
