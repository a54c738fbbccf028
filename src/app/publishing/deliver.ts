import type { InspectionPassed, Delivery, PublishResult, DeliveryRejection } from '../../domain/delivery.ts';
import type { StepResult } from '../../domain/events.ts';
import { openPull } from '../../domain/pulls.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { policyInForce } from '../../ledger/policies.ts';
import { readTicket } from '../../ledger/tickets.ts';
import type { TurnId } from '../../runner/control-api.ts';
import type { AppContext } from '../context.ts';
import { lookAtOrigin } from '../recovery/own-posts.ts';
import { redacted } from '../redact.ts';
import { currentBase, finalHeads, onLine } from './current-branch.ts';
import { pushAndPropose } from './publish.ts';
import { rejectionFromError, findRejection } from './rejections.ts';

/** Holds the handed-in commit to the limits. Gives nothing when the ticket has moved on. */
export async function inspectDelivery(
  app: AppContext,
  { ticket: id, epoch }: TurnId,
): Promise<StepResult | undefined> {
  await lookAtOrigin(app, id);
  const ticket = await readTicket(app.ledger.db, id);
  if (ticket.epoch !== epoch || !ticket.delivery) return undefined;
  const verdict = await verdictOn(app, ticket, ticket.delivery).catch(rejectionFromError);
  return { kind: 'inspected', epoch, verdict };
}

/** Pushes, then finds or opens the pull request. Every step is safe to repeat. */
export async function publishDelivery(
  app: AppContext,
  { ticket: id, epoch }: TurnId,
): Promise<StepResult | undefined> {
  const ticket = await readTicket(app.ledger.db, id);
  if (ticket.epoch !== epoch || !ticket.delivery) return undefined;
  const landing = await (ticket.outcome ? whatLanded : pushAndPropose)(app, ticket, ticket.delivery).catch(
    rejectionFromError,
  );
  return { kind: 'published', epoch, landing: redacted(landing, app.redact) };
}

async function verdictOn(
  app: AppContext,
  ticket: Ticket,
  { commit }: Delivery,
): Promise<DeliveryRejection | InspectionPassed> {
  if (await app.mirror.isInBase(ticket.line, commit)) return { kind: 'nothingNew' };
  const base = await currentBase(app, ticket);
  const inspection = await onLine(app, ticket, base, (line) =>
    app.mirror.inspect(line, commit, finalHeads(ticket)),
  );
  // A branch that landed without a pull request is still owed one.
  const shown = ticket.pulls.some(
    (pull) => !pull.past && (inspection.landed || pull.delivered?.commit === commit),
  );
  if (inspection.empty || shown) return { kind: 'nothingNew' };
  const { policy } = await policyInForce(app.ledger.db);
  const objection = await findRejection(app, ticket, inspection, policy);
  return objection ?? { kind: 'clear', check: app.check !== undefined };
}

/** A stop has crossed a delivery that had begun. Nothing more is written. */
async function whatLanded(
  app: AppContext,
  ticket: Ticket,
  { commit }: Delivery,
): Promise<DeliveryRejection | PublishResult> {
  const { mirror, forge } = app;
  const { landed } = await onLine(app, ticket, ticket.line.base, (line) => mirror.inspect(line, commit));
  const opened = landed && !openPull(ticket) ? await forge.findPull(ticket.line.branch) : undefined;
  return { kind: 'calledOff', pushed: landed, pull: opened?.pull };
}
