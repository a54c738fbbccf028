import { setTimeout as sleep } from 'node:timers/promises';
import { auditPlace } from '../../domain/audit.ts';
import type { Person } from '../../domain/person.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import { eventRefusal } from '../../domain/rules/refusals.ts';
import { sourceOf, type ThreadId } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { tokenSender } from '../../domain/token-sender.ts';
import type { Message } from '../../domain/trigger.ts';
import { apply } from '../../ledger/apply-event.ts';
import { recordAct } from '../../ledger/audit.ts';
import type { Db } from '../../ledger/database.ts';
import { evalsAwaitingAnswer } from '../../ledger/evals.ts';
import { policyInForce } from '../../ledger/policies.ts';
import { settleThread } from '../../ledger/thread-repositories.ts';
import { type Tx, wakeWorkflow } from '../../ledger/transaction.ts';
import { findTrigger, readTrigger, storeMessage, storeThread, treatTrigger } from '../../ledger/triggers.ts';
import { newMessage, newThread, sourceName } from '../../platforms/operator/index.ts';
import { ticketNamed } from '../queries/find-by-name.ts';
import { Refusal } from '../queries/refusal.ts';
import { type Operator, recordedRequest, recordedText } from './operator.ts';

const lookupTimeout = 8000;

/** An explicit request on a thread of its own. `explain` tells what became of the message. */
export async function ask(operator: Operator, text: string, repository?: RepositoryKey): Promise<Message> {
  const request = recordedRequest(operator, text);
  return operator.ledger.transact(async (tx) => {
    const sender = tokenSender(operator.actor);
    const message = newMessage(await openThread(tx, request, sender), request, tx.now, sender);
    await storeMessage(tx, message, null);
    if (repository) await settleThread(tx, message.thread, repository);
    await recordAct(tx, operator.actor, {
      action: 'ask',
      repository,
      detail: request,
      ...auditPlace(message),
    });
    wakeWorkflow(tx, 'thread', message.thread);
    return message;
  });
}

/** Says which repository a request is for, if that is what its thread waits to hear. Gives that request. */
export function answerQuestion(
  operator: Operator,
  thread: ThreadId,
  text: string,
): Promise<Message | undefined> {
  const said = recordedText(operator, 'reply', text);
  return operator.ledger.transact(async (tx) => {
    const [waiting] = sourceOf(thread) === sourceName ? await evalsAwaitingAnswer(tx.db, thread) : [];
    const request = waiting && (await readTrigger(tx.db, waiting.trigger)).body;
    if (request?.kind !== 'message') return undefined;
    const answer = newMessage(thread, said, tx.now, tokenSender(operator.actor));
    await storeMessage(tx, answer, null);
    await recordAct(tx, operator.actor, { action: 'reply', detail: said, ...auditPlace(answer) });
    wakeWorkflow(tx, 'thread', thread);
    return request;
  });
}

/** Gives a message to a ticket, which resumes if it has ended, once per `key`. Gives the ticket's id. */
export async function reply(operator: Operator, name: string, text: string, key?: string): Promise<string> {
  const { ledger } = operator;
  const said = recordedText(operator, 'reply', text);
  const { ticket, trigger } = await ledger.transact(async (tx) => {
    const named = await ticketNamed(tx.db, name);
    if (key && (await findTrigger(tx.db, key))) return { ticket: named.id, trigger: key };
    const written = newMessage(await threadFor(tx, named), said, tx.now, tokenSender(operator.actor));
    const message = key ? { ...written, id: key } : written;
    await give(tx, named, message);
    await recordAct(tx, operator.actor, {
      action: 'reply',
      ticket: named.id,
      detail: said,
      ...auditPlace(message),
    });
    return { ticket: named.id, trigger: message.id };
  });
  await expectGiven(ledger.db, ticket, trigger);
  return ticket;
}

/** An ended ticket resumes only if its requester is allowed today, which the service must ask their source. */
async function give(tx: Tx, ticket: Ticket, trigger: Message): Promise<void> {
  const heard = {
    kind: 'heard',
    trigger,
    standing: 'allowed',
    fromAuthor: true,
    anyoneWakes: false,
    route: 'given',
  } as const;
  const refusal = eventRefusal(ticket, heard);
  if (refusal !== undefined) throw useAsk(refusal);
  await storeMessage(tx, trigger, ticket.outcome && ticket.id);
  await settleThread(tx, trigger.thread, ticket.repository);
  if (ticket.outcome) return wakeWorkflow(tx, 'thread', trigger.thread);

  await treatTrigger(tx, trigger.id, {
    disposition: 'given',
    reason: `The operator gave it to ${ticket.id}.`,
    standing: 'allowed',
    policyVersion: (await policyInForce(tx.db)).version,
  });
  await apply(tx, ticket.id, trigger.id, heard);
}

async function expectGiven(db: Db, ticket: string, trigger: string): Promise<void> {
  for (const deadline = Date.now() + lookupTimeout; Date.now() < deadline; await sleep(25)) {
    const { disposition, reason } = await readTrigger(db, trigger);
    if (disposition === 'filtered') throw useAsk(reason ?? '');
    if (disposition) return;
  }
  throw new Refusal(
    'conflict',
    `The message is recorded, and ${ticket} gets it once its requester is known to be allowed. ` +
      `Do not send it again. See: steward explain ${trigger}`,
  );
}

const useAsk = (obstacle: string): Refusal =>
  new Refusal('conflict', `${obstacle} Use \`steward ask\` for new work.`);

async function threadFor(tx: Tx, { id, subscriptions }: Ticket): Promise<ThreadId> {
  const own = subscriptions.find(({ thread, followed }) => sourceOf(thread) === sourceName && !followed);
  return own?.thread ?? openThread(tx, `The operator on ${id}`);
}

async function openThread(tx: Tx, title: string, author?: Person): Promise<ThreadId> {
  const thread = newThread(title, author);
  await storeThread(tx, thread);
  return thread.id;
}
