import { setImmediate } from 'node:timers/promises';
import type { Ticket } from '../../domain/ticket.ts';
import { visibleText } from '../../intake/visible-text.ts';
import { readHoldings } from '../../ledger/holdings.ts';
import { currentTicket } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import type { Situation } from '../../policy/decision.ts';
import { triggerText } from '../../prompts/index.ts';
import type { EvalContext, JudgedMessage } from './eval-context.ts';

/** What a proposal is ruled on. The tickets are read again, since they may have moved while the router thought. */
export async function readSituation(tx: Tx, context: EvalContext): Promise<Situation> {
  const holdings = await readHoldings(tx.db, context.row.id);
  const tickets: Ticket[] = [];
  for (const id of context.lapses.keys()) tickets.push(await currentTicket(tx, id));
  const returnedBy = holdings.filter(({ state }) => state === 'returned');
  return situationWith(context, tickets, returnedBy);
}

export async function situationWith(
  { facts, strength, version, lapses }: JudgedMessage,
  tickets: readonly Ticket[],
  returnedBy: readonly { readonly ticket: string }[],
): Promise<Situation> {
  const remarks = facts.conversation.remarks.flatMap(({ own, text }) =>
    own || text === undefined ? [] : [text],
  );
  // Evidence is quoted from what the router was shown, and only unasked work needs any.
  const said = strength === 'inferred' ? [triggerText(facts.trigger)] : [];
  for (const remark of strength === 'inferred' ? remarks : [])
    said.push(await setImmediate(visibleText(remark)));
  return {
    strength,
    held: facts.purpose === 'held',
    offersTriage: facts.triage !== undefined,
    policy: version.policy,
    said,
    tickets: tickets.map(({ id, outcome, stop, revoked }) => ({
      id,
      open: outcome === null,
      withdrawn: stop !== null || revoked,
      lapse: outcome === null ? undefined : lapses.get(id),
      returnedThis: returnedBy.some(({ ticket }) => ticket === id),
    })),
  };
}
