import { isAboutWorkflows } from '../delivery/push-failure.ts';
import type { Line } from '../domain/change.ts';
import type { Delivery, Landing, Objection } from '../domain/delivery.ts';
import { messageOf } from '../domain/message-of.ts';
import type { PullRequest } from '../domain/thread.ts';
import type { Ticket } from '../domain/ticket.ts';
import * as words from '../domain/words.ts';
import type { Permit } from '../intake/source.ts';
import { policyInForce } from '../ledger/policies.ts';
import { mandateOf } from '../ledger/tickets.ts';
import { findThread, readTrigger, storeThread } from '../ledger/triggers.ts';
import type { Control } from './control.ts';
import { currentBase, currentPull, finalHeads, onLine } from './current-line.ts';
import { faultOf } from './failures.ts';
import { objectionTo } from './objections.ts';
import { permitFor } from './permits.ts';

const pushTimeout = 10 * 60_000;

/** Everything is read and judged again, since any of it may have changed while the check ran. */
export async function land(
  control: Control,
  ticket: Ticket,
  delivery: Delivery,
): Promise<Objection | Landing> {
  try {
    const pull = ticket.line.fork ? undefined : await currentPull(control, ticket);
    // A push to the branch of a closed pull request would reach nobody.
    if (pull && pull.state !== 'open') return landingIn(pull, delivery);
    const base = pull?.base ?? (await currentBase(control, ticket));
    return await onLine(control, ticket, base, (line) =>
      landOn(control, { ...ticket, line }, delivery, pull),
    );
  } catch (error) {
    return refusal('pullRequest', error);
  }
}

async function landOn(
  control: Control,
  ticket: Ticket,
  delivery: Delivery,
  pull: PullRequest | undefined,
): Promise<Objection | Landing> {
  const { ledger, mirror, forge, check } = control;
  const { id, epoch, line } = ticket;
  const inspection = await mirror.inspect(line, delivery.commit, finalHeads(ticket));
  const { policy, version } = await policyInForce(ledger.db);
  const objection = await objectionTo(control, ticket, inspection, policy);
  if (objection) return objection;
  if (!inspection.landed && check !== undefined && delivery.passedCheck !== check)
    return { kind: 'unchecked' };
  if (line.fork) return asPatch(await mirror.patch(line, delivery.commit));

  const permit = permitFor(control, { ticket: id, epoch }, 'publish', version);
  if (!inspection.landed) {
    const instead = await push(control, ticket, delivery, permit).catch((error: unknown) =>
      refusal('push', error),
    );
    if (instead) return instead;
  }
  // The clone has the worker's own commit, which must never be delivered a second time.
  if (delivery.original) await mirror.notePushed(line, [delivery.original]);
  // It may have been merged between the last look and the push.
  return landingIn(
    pull ? await forge.pull(pull.thread) : await propose(control, ticket, delivery, permit),
    delivery,
  );
}

/** Gives what happened instead, if the commit was not pushed. */
async function push(
  { mirror }: Control,
  { id, line }: { id: string; line: Line },
  { commit, signed }: Delivery,
  permit: Permit,
): Promise<Objection | Landing | undefined> {
  await permit();
  const copy = signed ? undefined : await mirror.signAtForge(id, line, commit, permit);
  if (copy) return { kind: 'signed', commit: copy };

  const pushed = await mirror.push(line, commit, AbortSignal.timeout(pushTimeout));
  if (pushed.kind === 'pushed') return undefined;
  if (pushed.kind !== 'rejected') return pushed;
  const merged = isAboutWorkflows(pushed.words) ? await mirror.mergeBase(id, line, commit) : 'contained';
  if (merged === 'contained') return { kind: 'rejected', what: 'push', words: pushed.words };
  return merged === 'conflict' ? { kind: 'behind' } : { kind: 'baseMerged', commit: merged.commit };
}

function landingIn(pull: PullRequest, { commit }: Delivery): Landing {
  return { kind: pull.state === 'open' || pull.head === commit ? 'pushed' : 'closed', pull };
}

function refusal(what: 'push' | 'pullRequest', error: unknown): Objection {
  if (faultOf(error).kind !== 'gone') throw error;
  return { kind: 'rejected', what, words: messageOf(error) };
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
