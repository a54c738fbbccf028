import type { Clearance, Delivery, Landing, Objection } from '../domain/delivery.ts';
import type { MoveResult } from '../domain/events.ts';
import { openPull } from '../domain/pulls.ts';
import type { Ticket } from '../domain/ticket.ts';
import { policyInForce } from '../ledger/policies.ts';
import { readTicket } from '../ledger/tickets.ts';
import type { TurnId } from '../runner/control-api.ts';
import type { Control } from './control.ts';
import { currentBase, finalHeads, onLine } from './current-line.ts';
import { land } from './landing.ts';
import { objectionIn, objectionTo } from './objections.ts';
import { attempting } from './permits.ts';
import { redacted } from './redacted.ts';

/** Each gives nothing when the ticket has moved on. */
export interface DeliveringActivities {
  inspect(move: TurnId): Promise<MoveResult | undefined>;
  /** Pushes, then finds or opens the pull request. Every step is safe to repeat. */
  publish(move: TurnId): Promise<MoveResult | undefined>;
}

export function deliveringActivities(control: Control): DeliveringActivities {
  const { ledger, redact } = control;
  return {
    inspect: ({ ticket: id, epoch }) =>
      attempting(control, id, async () => {
        const ticket = await readTicket(ledger.db, id);
        if (ticket.epoch !== epoch || !ticket.delivery) return undefined;
        const verdict = await verdictOn(control, ticket, ticket.delivery).catch(objectionIn);
        return { kind: 'inspected', epoch, verdict };
      }),

    publish: (move) =>
      attempting(control, move.ticket, async () => {
        const ticket = await readTicket(ledger.db, move.ticket);
        const { delivery, epoch } = ticket;
        if (epoch !== move.epoch || !delivery) return undefined;
        const landing = await (ticket.outcome ? whatLanded : land)(control, ticket, delivery).catch(
          objectionIn,
        );
        return { kind: 'published', epoch, landing: redacted(landing, redact) };
      }),
  };
}

async function verdictOn(
  control: Control,
  ticket: Ticket,
  { commit }: Delivery,
): Promise<Objection | Clearance> {
  if (await control.mirror.isInBase(ticket.line, commit)) return { kind: 'nothingNew' };
  const base = await currentBase(control, ticket);
  const inspection = await onLine(control, ticket, base, (line) =>
    control.mirror.inspect(line, commit, finalHeads(ticket)),
  );
  // A branch that landed without a pull request is still owed one.
  const shown = ticket.pulls.some(
    (pull) => !pull.past && (inspection.landed || pull.delivered?.commit === commit),
  );
  if (inspection.empty || shown) return { kind: 'nothingNew' };
  const { policy } = await policyInForce(control.ledger.db);
  const objection = await objectionTo(control, ticket, inspection, policy);
  return objection ?? { kind: 'clear', check: control.check !== undefined };
}

/** A stop has crossed a delivery that had begun. Nothing more is written. */
async function whatLanded(
  control: Control,
  ticket: Ticket,
  { commit }: Delivery,
): Promise<Objection | Landing> {
  const { mirror, forge } = control;
  const { landed } = await onLine(control, ticket, ticket.line.base, (line) => mirror.inspect(line, commit));
  const opened = landed && !openPull(ticket) ? await forge.findPull(ticket.line.branch) : undefined;
  return { kind: 'calledOff', pushed: landed, pull: opened?.pull };
}
