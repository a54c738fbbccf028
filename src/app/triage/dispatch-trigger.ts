import type { Person, Standing } from '../../domain/person.ts';
import { leftPull } from '../../domain/pulls.ts';
import * as words from '../../domain/reply-templates.ts';
import type { Repository } from '../../domain/repository.ts';
import { type PullRequest, sourceOf } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { apply } from '../../ledger/apply-event.ts';
import { queueEval } from '../../ledger/evals.ts';
import { addReaction, addReply } from '../../ledger/receipts.ts';
import { currentTicket, readMandate, readSubscribers } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { findThread, treatTrigger, type TriggerRow } from '../../ledger/triggers.ts';
import { answeredAt, answerTo, forgottenTicketsOn } from '../../ledger/unrecorded.ts';
import type { ForgeAbilities } from '../../policy/capabilities.ts';
import { classifyCandidate, gate } from '../../policy/gate.ts';
import { mandateLapse } from '../../policy/mandate.ts';
import type { Policy } from '../../policy/policy.ts';
import { triggerSender } from '../access/standings.ts';
import { memoryRequestsIn } from '../memory/requests.ts';
import { answersWhichRepository } from './awaiting-repository.ts';
import { type Dispatched, heldBy, offerTo, toTriggerEvent } from './offer-trigger.ts';
import { replyAddress, redoCommand } from './run-command.ts';
import { commandInMessage, screenCommand, screenMemoryRequests } from './screen-command.ts';
import { carriedBy, routeFollowUp, stoppedSince } from './subscribers.ts';

export interface DispatchRound {
  readonly version: string;
  readonly policy: Policy;
  /** The names by which the thread's source mentions Steward. */
  readonly handles: readonly string[];
  /** Absent while a chat's thread has no repository. */
  readonly forge?: ForgeAbilities;
  /** The receipts of plans and proposed notes that this trigger may approve, and that no longer stand as they were posted. */
  readonly alteredPlans: ReadonlySet<string>;
  /** For a chat's command about notes: the repositories that its sender may mean. */
  readonly inReach: readonly Repository[];
  standing(person: Person): Standing | undefined;
}

/** Gives a trigger its disposition, or changes nothing and names the person whose standing it must wait for. */
export async function dispatchTrigger(
  tx: Tx,
  row: TriggerRow,
  round: DispatchRound,
): Promise<Person | undefined> {
  const { body: trigger } = row;
  const sender = triggerSender(trigger, sourceOf(row.thread));
  const standing = round.standing(sender);
  if (!standing) return sender;

  const asks = trigger.kind === 'message' && standing === 'allowed' && trigger.addressee === 'steward';
  const command = trigger.kind === 'message' ? commandInMessage(trigger, round.handles) : undefined;
  const mayAsk = !isJudgedAgain(row) && classifyCandidate(trigger, standing, false) !== undefined;
  const answer = mayAsk ? await answerTo(tx.db, trigger) : undefined;
  const requests = answer?.is_foreign ? [] : memoryRequestsIn(trigger, round.handles);
  const ofMemory = await screenMemoryRequests(tx, row, requests, standing, round);
  if (asks && command && !command.doubt && answer?.is_foreign === 0)
    await redoCommand(tx, row, trigger, command, answer.at, round.alteredPlans);
  let outcome: Dispatched | Person;
  if (answer) outcome = { disposition: 'filtered', reason: answeredAt(answer) };
  else if (ofMemory) outcome = ofMemory;
  else if (row.recipient !== null && row.standing === null)
    outcome = await giveTo(tx, row, row.recipient, round);
  else if (row.state === 'released') outcome = await sendToGate(tx, row, standing, round, 'returned');
  // A repository's name can look like a misspelt command.
  else if ((!command || command.doubt) && (await answersWhichRepository(tx, row, standing, round)))
    outcome = { disposition: 'command', reason: 'It says which repository an earlier message is for.' };
  else {
    const screened =
      command &&
      trigger.kind === 'message' &&
      (await screenCommand(tx, row, trigger, command, standing, round));
    outcome = screened || (await routeToTickets(tx, row, standing, round, asks));
  }
  if (!('disposition' in outcome)) return outcome;

  if (asks) await addReaction(tx, trigger);
  await treatTrigger(tx, row.id, { ...outcome, standing, policyVersion: round.version });
  return undefined;
}

/** It was treated before, and the operator has asked for it to be judged afresh. */
const isJudgedAgain = ({ state, standing }: TriggerRow): boolean => state === 'new' && standing !== null;

/** To the thread's tickets first. Only what none of them holds goes on to the gate. */
async function routeToTickets(
  tx: Tx,
  row: TriggerRow,
  standing: Standing,
  round: DispatchRound,
  asks: boolean,
): Promise<Dispatched | Person> {
  const { id, thread, body: trigger } = row;
  const heard = await toTriggerEvent(tx, row, standing, 'subscription');
  const isOpen = (await findThread(tx.db, thread))?.open ?? true;
  const subscribers = await readSubscribers(tx, thread);
  const route = routeFollowUp(heard, subscribers, isOpen);
  const { resumes } = route;
  const listeners = [...route.listeners];

  const holders: string[] = [];
  if (resumes) {
    const reason = await lapseToday(tx, resumes, round);
    if (typeof reason === 'object') return reason;
    if (reason) await apply(tx, resumes.id, undefined, { kind: 'revoked', reason });
    else if (trigger.kind === 'pull') listeners.push(resumes);
    else {
      const pull = (await reopenedPull(tx, resumes)) ?? heard.pull;
      if (await offerTo(tx, resumes.id, { ...heard, pull, route: 'given' })) holders.push(resumes.id);
    }
  }
  for (const ticket of listeners) if (await offerTo(tx, ticket.id, heard)) holders.push(ticket.id);

  if (holders.length > 0) {
    const second = { trigger: id, thread, purpose: 'held', strength: 'explicit' } as const;
    if (asks) await queueEval(tx, { ...second, policy_version: round.version });
    return heldBy(holders);
  }
  const stopped = !isJudgedAgain(row) && stoppedSince(heard, subscribers);
  if (stopped) {
    const text = words.writtenBeforeStop(stopped);
    if (asks)
      await addReply(tx, `${id}/answer`, { kind: 'answer', to: replyAddress(trigger), text, answers: [id] });
    return { disposition: 'filtered', reason: text };
  }
  const given: Dispatched = {
    disposition: 'given',
    reason: `Given to ${listeners.map((t) => t.id).join(', ')}.`,
  };
  const byPerson = trigger.kind === 'message' && trigger.sender.kind === 'person';
  if (!byPerson && carriedBy(thread, listeners).length > 0) return given;
  // What would have woken a ticket that the ledger has forgotten is judged as if that had returned it.
  const isFollowUp =
    byPerson && isOpen && trigger.addressee !== 'others' && trigger.review?.verdict !== 'approved';
  const isOrphan =
    isFollowUp && listeners.length === 0 && (await forgottenTicketsOn(tx.db, thread)).length > 0;
  const outcome = await sendToGate(tx, row, standing, round, isOrphan ? 'returned' : 'new');
  if (outcome.disposition === 'judging' || listeners.length === 0) return outcome;
  return { disposition: 'given', reason: `${given.reason} It is context only. ${outcome.reason}` };
}

/** Each thread is routed by itself, so a message elsewhere can overtake a reopening that was read with it. */
async function reopenedPull({ db }: Tx, ticket: Ticket): Promise<PullRequest | undefined> {
  const own = leftPull(ticket) ?? ticket.pulls.findLast((pull) => pull.openedByTicket && !pull.past);
  const now = own?.state === 'closed' ? (await findThread(db, own.thread))?.pull : undefined;
  return now?.state === 'open' ? now : undefined;
}

/** Why today's policy would not let an ended ticket resume, or the person whose standing that waits for. */
async function lapseToday(
  tx: Tx,
  ticket: Ticket,
  round: DispatchRound,
): Promise<string | Person | undefined> {
  const mandate = await readMandate(tx.db, ticket.id);
  const requester = round.standing(mandate.requester);
  return requester ? mandateLapse(mandate, requester, round.policy) : mandate.requester;
}

/** The operator's message to a ticket that had ended. It is for that ticket alone, and never goes to the gate. */
async function giveTo(
  tx: Tx,
  row: TriggerRow,
  id: string,
  round: DispatchRound,
): Promise<Dispatched | Person> {
  const ticket = await currentTicket(tx, id);
  const lapse = ticket.outcome ? await lapseToday(tx, ticket, round) : undefined;
  if (typeof lapse === 'object') return lapse;
  if (lapse) return { disposition: 'filtered', reason: `${id} cannot resume. ${lapse}` };
  const { refusal } = await apply(tx, id, row.id, await toTriggerEvent(tx, row, 'allowed', 'given'));
  return refusal ? { disposition: 'filtered', reason: refusal } : heldBy([id]);
}

async function sendToGate(
  tx: Tx,
  { id, thread, body }: TriggerRow,
  standing: Standing,
  { policy, version }: DispatchRound,
  purpose: 'new' | 'returned',
): Promise<Dispatched> {
  const candidate = classifyCandidate(body, standing, purpose === 'returned');
  if (!candidate) return { disposition: 'filtered', reason: 'It asks for nothing, and concerns no ticket.' };
  const { strength, reason } = gate(candidate, standing, policy);
  if (!strength) return { disposition: 'filtered', reason };
  await queueEval(tx, { trigger: id, thread, purpose, strength, policy_version: version });
  return { disposition: 'judging', reason };
}
