import type { Mandate } from '../../domain/mandate.ts';
import { oneLine } from '../../domain/markdown.ts';
import { isStewards } from '../../domain/pulls.ts';
import * as words from '../../domain/reply-templates.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import { firingOf } from '../../domain/schedule.ts';
import { type Address, type PullRequest, sourceOf, type Thread } from '../../domain/thread.ts';
import { apply } from '../../ledger/apply-event.ts';
import { noteTicketOfAsk, recordMessage } from '../../ledger/audit.ts';
import { updateEval } from '../../ledger/evals.ts';
import { grantSlots } from '../../ledger/grant-slots.ts';
import { addReply } from '../../ledger/receipts.ts';
import { settleThread } from '../../ledger/thread-repositories.ts';
import {
  addMandate,
  createTicket,
  currentTicket,
  readMandate,
  readSubscribers,
} from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { storeThread, treatTrigger } from '../../ledger/triggers.ts';
import { sourceName as operator } from '../../platforms/operator/index.ts';
import type { Decision, Grant } from '../../policy/decision.ts';
import { demandsPlan } from '../../policy/mandate.ts';
import { describeTriage } from '../../policy/triage.ts';
import { conversationText, triggerText } from '../../prompts/index.ts';
import { triggerSender } from '../access/standings.ts';
import { stopTicket } from '../commands/stop-ticket.ts';
import { picturesOfRequest } from '../pictures.ts';
import { catchUpFormerTicket, formerTicket, orphanedPull } from '../recovery/catch-up-tickets.ts';
import { hasForgottenPlan } from '../recovery/forgotten-plans.ts';
import { decisionOnFiring } from '../schedules/earlier-work.ts';
import { asAsked, replayThreadTo, toTriggerEvent } from '../triage/offer-trigger.ts';
import { replyAddress } from '../triage/run-command.ts';
import type { EvalContext } from './eval-context.ts';
import { commitTriage } from './triage-thread.ts';

/** Stores a decision with all that follows from it. `issue` is the one opened for a CI failure, as its origin. */
export async function commitDecision(
  tx: Tx,
  context: EvalContext,
  decided: Decision,
  issue?: Thread,
): Promise<void> {
  const firing = firingOf(context.row.body);
  const decision = firing ? await decisionOnFiring(tx, firing, context.repository, decided) : decided;
  // Talk that is passed over in silence ties a chat's thread to no repository.
  if (decision.kind !== 'ignore' || decision.reply)
    await settleThread(tx, context.row.thread, context.repository);
  const done = await carryOut(tx, context, decision, issue);
  await updateEval(tx, context.eval.id, {
    state: 'decided',
    body: JSON.stringify(decision),
    reason: decision.reason,
    would_accept: decision.kind === 'ignore' && decision.wouldAccept ? 1 : 0,
  });
  // The router only looked over a holder's shoulder, so the message stays given.
  if (context.facts.purpose === 'held' && decision.kind === 'ignore') return;
  await treatTrigger(tx, context.row.id, {
    disposition: 'decided',
    reason: `${done} ${decision.reason}`,
    standing: context.standing,
    policyVersion: context.version.version,
  });
}

async function carryOut(
  tx: Tx,
  context: EvalContext,
  decision: Decision,
  issue: Thread | undefined,
): Promise<string> {
  const { row, standing } = context;
  const to = replyAddress(row.body);
  const sender = triggerSender(row.body, sourceOf(row.thread));
  const answer = (text: string): Promise<void> =>
    addReply(tx, `${row.id}/eval/${context.eval.id}`, { kind: 'answer', to, text, answers: [row.id] });

  switch (decision.kind) {
    case 'accept':
      return `Accepted as ${await accept(tx, context, decision.grant, issue)}.`;
    case 'answer':
      await answer(decision.reply);
      return 'Answered.';
    case 'triage':
      await commitTriage(tx, context, decision.triage);
      return `Triaged. ${describeTriage(decision.triage)}`;
    case 'ignore':
      if (decision.reply) await answer(decision.reply);
      return decision.wouldAccept ? 'Would accept, but the mode is observe.' : 'Ignored.';
    case 'stop':
      await stopTicket(tx, decision.ticket, `${row.id}/stop`, { by: sender.login, message: row, to });
      return `Stopped ${decision.ticket}.`;
    case 'attach': {
      const heard = await toTriggerEvent(tx, row, standing, 'given');
      await answer(words.attached((await apply(tx, decision.ticket, `${row.id}/given`, heard)).ticket));
      return `Attached to ${decision.ticket}.`;
    }
    case 'extend': {
      const { grant, ticket } = decision;
      const earlier = await readMandate(tx.db, ticket);
      const narrowing = {
        paths: grant.paths ?? earlier.paths,
        merge: grant.merge ?? earlier.merge,
        planFirst: grant.planFirst ?? earlier.planFirst,
      };
      const { base, earlierPulls } = earlier;
      const successor = mandateFor(context, { ...grant, ...narrowing });
      await addMandate(tx, ticket, { ...successor, base, earlierPulls });
      const { planFirst } = successor;
      const firing = firingOf(row.body);
      const event = {
        kind: 'extended',
        by: sender,
        // A ticket listens wherever it is extended, and a schedule may run a thousand times in it.
        to: firing ? (await currentTicket(tx, ticket)).origin : to,
        firing,
        acknowledgement: grant.acknowledgement,
        planFirst,
      } as const;
      await apply(tx, ticket, `${row.id}/extended`, event);
      await recordAsk(tx, context, ticket);
      return `Extended ${ticket}.`;
    }
  }
}

async function accept(
  tx: Tx,
  context: EvalContext,
  grant: Grant,
  issue: Thread | undefined,
): Promise<string> {
  const { row, facts, repository, defaultBranch, leftPull } = context;
  const origin: Address = issue ? { thread: issue.id } : replyAddress(row.body);
  const planFirst = grant.planFirst === true || (await hasForgottenPlan(tx.db, origin.thread));
  const mandate = mandateFor(context, { ...grant, planFirst });
  const asked = { ...asAsked(facts.conversation.thread, row), ...(leftPull && { pull: leftPull }) };
  const thread = issue ?? (await withPullToWorkOn(tx, repository, asked));
  if (issue) await storeThread(tx, issue);
  const key = `${row.id}/accepted`;
  const former = await formerTicket(tx.db, repository, key);
  const opening = {
    repository,
    title: grant.title,
    origin,
    thread,
    defaultBranch,
    branchPattern: context.branchPattern,
    formerBranch: former?.branch,
    firing: firingOf(row.body),
  };
  const ticket = await createTicket(tx, mandate, opening, former?.id);

  const text = words.acknowledgement(ticket, grant.acknowledgement);
  await addReply(
    tx,
    key,
    { kind: 'acknowledgement', to: origin, text, answers: [row.id] },
    { ticket: ticket.id },
  );
  const headline = oneLine(`Accepted from ${mandate.requester.login}: ${grant.title}`, 120);
  tx.signals.push({ workflow: 'ticket', id: ticket.id, name: 'accepted', notice: { id: row.id, headline } });
  await recordAsk(tx, context, ticket.id);
  await replayThreadTo(tx, ticket.id, origin.thread, row.seq);
  if (former) await catchUpFormerTicket(tx, ticket.id);
  await grantSlots(tx);
  return ticket.id;
}

/** Nobody asked for inferred work, so it is no person's act. */
async function recordAsk(
  tx: Tx,
  { row: { body }, strength, repository }: EvalContext,
  ticket: string,
): Promise<void> {
  if (body.kind !== 'message' || strength !== 'explicit') return;
  if (body.sender.source === operator) await noteTicketOfAsk(tx, body.id, ticket, repository);
  else await recordMessage(tx, body, { action: 'ask', ticket, detail: body.text });
}

/** New work that is asked for on another open ticket's pull request gets a branch of its own. */
async function withPullToWorkOn(tx: Tx, repository: RepositoryKey, thread: Thread): Promise<Thread> {
  const wanted = thread.pull ?? (await orphanedPull(tx.db, repository, thread));
  if (!wanted) return thread;
  const taken = (await readSubscribers(tx, wanted.thread)).some(
    ({ outcome, pulls }) =>
      !outcome && pulls.some((pull) => pull.thread === wanted.thread && isStewards(pull)),
  );
  return { ...thread, pull: taken ? undefined : wanted };
}

function mandateFor({ row, facts, candidate, strength, version }: EvalContext, grant: Grant): Mandate {
  const { body: trigger } = row;
  const { thread, remarks } = facts.conversation;
  const before = remarks.filter(
    ({ id, at }) => id !== trigger.id && Date.parse(at) <= Date.parse(trigger.at),
  );
  return {
    trigger: trigger.id,
    requester: triggerSender(trigger, sourceOf(row.thread)),
    request: triggerText(trigger),
    discussion: conversationText({ thread, remarks: before }),
    pictures: picturesOfRequest(trigger, { thread, remarks: before }),
    scope: grant.scope,
    paths: grant.paths ?? [],
    merge: grant.merge ?? true,
    ...((grant.planFirst === true || demandsPlan(version.policy, strength)) && { planFirst: true }),
    ...(grant.base !== undefined && { base: grant.base, earlierPulls: pullsInView(facts) }),
    candidate,
    strength,
    rules: grant.rules.map(({ id, instruction }) => ({ id, instruction })),
    policyVersion: version.version,
  };
}

const mostEarlierPulls = 5;

/** Those of the thread, of the threads that it links, and of the tickets that it carries or the message names. */
function pullsInView({ conversation, related, tickets }: EvalContext['facts']): PullRequest[] {
  const ofThreads = [...related, conversation].flatMap(({ thread }) => thread.pull ?? []);
  const all = [...tickets.flatMap(({ ticket }) => ticket.pulls), ...ofThreads];
  return [...new Map(all.map((pull) => [pull.thread, pull])).values()].slice(-mostEarlierPulls);
}
