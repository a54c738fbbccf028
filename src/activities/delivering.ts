import type { Inspection } from '../delivery/mirror.ts';
import { Undeliverable } from '../delivery/undeliverable.ts';
import type { Clearance, Delivery, Landing, Objection } from '../domain/delivery.ts';
import type { MoveResult } from '../domain/events.ts';
import { messageOf } from '../domain/message-of.ts';
import { openPull } from '../domain/pulls.ts';
import type { PullRequest } from '../domain/thread.ts';
import type { Ticket } from '../domain/ticket.ts';
import * as words from '../domain/words.ts';
import type { Permit } from '../intake/source.ts';
import { policyInForce } from '../ledger/policies.ts';
import { mandateOf, readTicket } from '../ledger/tickets.ts';
import { findThread, readTrigger, storeThread } from '../ledger/triggers.ts';
import { breachesOf } from '../policy/limits.ts';
import type { Policy } from '../policy/policy.ts';
import type { TurnId } from '../runner/control-api.ts';
import type { Control } from './control.ts';
import { faultOf } from './failures.ts';
import { attempting, permitFor } from './permits.ts';
import { redacted } from './redacted.ts';

const pushTimeout = 10 * 60_000;

/** Each gives nothing when the ticket has moved on. */
export interface DeliveringActivities {
  inspect(move: TurnId): Promise<MoveResult | undefined>;
  /** Pushes, then finds or opens the pull request. Every step is safe to repeat. */
  publish(move: TurnId): Promise<MoveResult | undefined>;
}

export function deliveringActivities(control: Control): DeliveringActivities {
  const { ledger, mirror, redact } = control;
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
        const landing = await mirror
          .inspect(ticket.line, delivery.commit)
          .then((inspection) =>
            ticket.outcome
              ? whatLanded(control, ticket, inspection)
              : land(control, ticket, delivery, inspection),
          )
          .catch(objectionIn);
        return { kind: 'published', epoch, landing: redacted(landing, redact) };
      }),
  };
}

function objectionIn(error: unknown): Objection {
  if (!(error instanceof Undeliverable)) throw error;
  return error.lacks === 'commit'
    ? { kind: 'lost' }
    : { kind: 'rejected', what: 'push', words: error.message };
}

async function verdictOn(
  control: Control,
  ticket: Ticket,
  { commit }: Delivery,
): Promise<Objection | Clearance> {
  if (await control.mirror.isInBase(ticket.line, commit)) return { kind: 'nothingNew' };
  const inspection = await control.mirror.inspect(ticket.line, commit);
  // A branch that landed without a pull request is still owed one.
  const shown = ticket.pulls.some(
    (pull) => !pull.past && (inspection.landed || pull.delivered?.commit === commit),
  );
  if (inspection.empty || shown) return { kind: 'nothingNew' };
  const { policy } = await policyInForce(control.ledger.db);
  const objection = await objectionTo(control, ticket, inspection, policy);
  return objection ?? { kind: 'clear', check: control.check !== undefined };
}

async function objectionTo(
  { ledger, redact }: Control,
  ticket: Ticket,
  { landed, diverged, change }: Inspection,
  policy: Policy,
): Promise<Objection | undefined> {
  if (landed) return undefined;
  if (diverged) return { kind: 'diverged' };
  const breaches = breachesOf(change, policy.limits, (await mandateOf(ledger.db, ticket.id)).paths);
  return breaches.length > 0 ? { kind: 'breach', breaches: breaches.map(redact) } : undefined;
}

/** The limits are applied again, since the policy or the remote may have changed while the check ran. */
async function land(
  control: Control,
  ticket: Ticket,
  delivery: Delivery,
  inspection: Inspection,
): Promise<Objection | Landing> {
  const { ledger, mirror, forge } = control;
  const { policy, version } = await policyInForce(ledger.db);
  const objection = await objectionTo(control, ticket, inspection, policy);
  if (objection) return objection;
  if (ticket.line.fork) return asPatch(await mirror.patch(ticket.line, delivery.commit));

  const permit = permitFor(control, { ticket: ticket.id, epoch: ticket.epoch }, 'publish', version);
  try {
    const tracked = ticket.pulls.findLast((pull) => !pull.past);
    const known = tracked && (await forge.pull((openPull(ticket) ?? tracked).thread));
    // A push to the branch of a closed pull request would reach nobody.
    if (!inspection.landed && (!known || known.state === 'open')) {
      await permit();
      const pushed = await mirror.push(ticket.line, delivery.commit, AbortSignal.timeout(pushTimeout));
      if (pushed.kind === 'diverged') return pushed;
      if (pushed.kind === 'rejected') return { kind: 'rejected', what: 'push', words: pushed.words };
    }
    return { kind: 'pushed', pull: known ?? (await propose(control, ticket, delivery, permit)) };
  } catch (error) {
    if (faultOf(error).kind !== 'gone') throw error;
    return { kind: 'rejected', what: 'pullRequest', words: messageOf(error) };
  }
}

function asPatch(patch: string): Objection | Landing {
  if (patch.length <= words.patchLimit) return { kind: 'patch', patch };
  const breach = `Work on a fork is delivered as a patch of at most ${words.patchLimit} characters. This one has ${patch.length}.`;
  return { kind: 'breach', breaches: [breach] };
}

async function propose(
  { ledger, forge }: Control,
  ticket: Ticket,
  delivery: Delivery,
  permit: Permit,
): Promise<PullRequest> {
  const request = await readTrigger(ledger.db, (await mandateOf(ledger.db, ticket.id)).trigger);
  const draft = {
    ...ticket.line,
    title: delivery.title ?? ticket.title,
    body: words.pullBody(ticket, delivery, request.url),
    closes: delivery.resolves ? ticket.origin.thread : undefined,
  };
  const thread = await forge.openPull(draft, permit);
  if (!thread.pull) throw new Error(`${thread.url} is not a pull request.`);
  await ledger.transact(async (tx) => {
    if (!(await findThread(tx.db, thread.id))) await storeThread(tx, thread);
  });
  return thread.pull;
}

/** A stop has crossed a delivery that had begun. Nothing more is written. */
async function whatLanded({ forge }: Control, ticket: Ticket, { landed }: Inspection): Promise<Landing> {
  const opened = landed && !openPull(ticket) ? await forge.findPull(ticket.line.branch) : undefined;
  return { kind: 'calledOff', pushed: landed, pull: opened?.pull };
}
