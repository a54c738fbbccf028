import type { Delivery, DeliveryRejection, InspectionPassed, PublishResult } from '../../domain/delivery.ts';
import type { StepResult } from '../../domain/events.ts';
import { openPull, replaceableTip } from '../../domain/pulls.ts';
import { effectiveSettings } from '../effective-settings.ts';

import type { Ticket } from '../../domain/ticket.ts';
import { readTicket } from '../../ledger/tickets.ts';
import { setBack } from '../../policy/limits.ts';
import type { TurnId } from '../../runner/control-api.ts';
import type { RepositoryContext } from '../context.ts';

import { lookAtOrigin } from '../recovery/own-posts.ts';
import { redacted } from '../redact.ts';
import { currentBase, finalHeads, onBranch } from './current-branch.ts';
import { describePull, noteLanded, pushAndPropose } from './publish.ts';
import { findRejection, rejectionFromError } from './verdict.ts';

/** Holds the handed-in commit to the limits. Gives nothing when the ticket has moved on. */
export async function inspectDelivery(
  repo: RepositoryContext,
  { ticket: id, epoch }: TurnId,
): Promise<StepResult | undefined> {
  await lookAtOrigin(repo, id);
  const ticket = await readTicket(repo.ledger.db, id);
  if (ticket.epoch !== epoch || !ticket.delivery) return undefined;
  const verdict = await verdictOn(repo, ticket, ticket.delivery).catch(rejectionFromError);
  return { kind: 'inspected', epoch, verdict };
}

/** Pushes, then finds or opens the pull request. Every step is safe to repeat. */
export async function publishDelivery(
  repo: RepositoryContext,
  { ticket: id, epoch }: TurnId,
): Promise<StepResult | undefined> {
  const ticket = await readTicket(repo.ledger.db, id);
  if (ticket.epoch !== epoch || !ticket.delivery) return undefined;
  const publish = ticket.outcome ? whatLanded : ticket.delivery.isTextOnly ? describePull : pushAndPropose;
  const result = await publish(repo, ticket, ticket.delivery).catch(rejectionFromError);
  return { kind: 'published', epoch, landing: redacted(result, repo.redact) };
}

async function verdictOn(
  repo: RepositoryContext,
  ticket: Ticket,
  { commit }: Delivery,
): Promise<DeliveryRejection | InspectionPassed> {
  if (await repo.mirror.isInBase(ticket.line, commit)) return { kind: 'nothingNew' };
  const base = await currentBase(repo, ticket);
  const inspection = await onBranch(repo, ticket, base, (spec) =>
    repo.mirror.inspect(spec, commit, finalHeads(ticket)),
  );
  if (inspection.landed && (await setsBack(repo, ticket, commit)))
    return { kind: 'unfit', faults: [setBack] };
  // A branch that landed without a pull request is still owed one.
  const shown = ticket.pulls.some(
    (pull) => !pull.past && (inspection.landed || pull.delivered?.commit === commit),
  );
  if (inspection.empty || shown) return { kind: 'nothingNew' };
  const { policy, workspace } = await effectiveSettings(repo);
  const replaces = inspection.diverged ? replaceableTip(ticket) : undefined;
  const rejection = await findRejection(repo, ticket, inspection, policy, replaces);
  return rejection ?? { kind: 'clear', check: workspace.check !== undefined, replaces };
}

/** Taken for nothing new, its summary would say that commits are gone which are still on the pull request. */
async function setsBack({ mirror }: RepositoryContext, ticket: Ticket, landed: string): Promise<boolean> {
  const delivered = openPull(ticket)?.delivered?.commit;
  return (
    delivered !== undefined && delivered !== landed && delivered === (await mirror.tips(ticket.line)).branch
  );
}

/** A stop has crossed a delivery that had begun. Nothing more is written. */
async function whatLanded(
  repo: RepositoryContext,
  ticket: Ticket,
  delivery: Delivery,
): Promise<DeliveryRejection | PublishResult> {
  const { commit, isTextOnly } = delivery;
  if (isTextOnly) return { kind: 'calledOff', pushed: false };
  const { mirror, forge } = repo;
  const { landed } = await onBranch(repo, ticket, ticket.line.base, (spec) => mirror.inspect(spec, commit));
  if (landed) await noteLanded(repo, ticket.line, delivery);
  const opened = landed && !openPull(ticket) ? await forge.findPull(ticket.line.branch) : undefined;
  return { kind: 'calledOff', pushed: landed, pull: opened?.pull };
}
