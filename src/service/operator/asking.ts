import { sourceOf, type ThreadId } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import type { Message } from '../../domain/trigger.ts';
import { apply, wasApplied } from '../../ledger/applying.ts';
import type { Db } from '../../ledger/database.ts';
import { policyInForce } from '../../ledger/policies.ts';
import { mandateOf } from '../../ledger/tickets.ts';
import { ring, type Tx } from '../../ledger/transaction.ts';
import { storeThread, treatTrigger } from '../../ledger/triggers.ts';
import { lapseOf } from '../../policy/mandate.ts';
import { newMessage, newThread, sourceName } from '../../sources/operator/index.ts';
import { ticketNamed } from '../queries/naming.ts';
import { policyOf } from '../queries/policies.ts';
import { Refusal } from '../queries/refusal.ts';
import { standingUnder } from '../queries/standing.ts';
import { type Operator, recordedText } from './operator.ts';

/** An explicit request on a thread of its own. `explain` tells what became of the message. */
export async function ask(operator: Operator, text: string): Promise<Message> {
  const request = recordedText(operator, 'request', text);
  return operator.ledger.transact(async (tx) => {
    const message = await say(tx, await openThread(tx, request), request);
    ring(tx, 'thread', message.thread);
    return message;
  });
}

/** Gives a message to a ticket, which resumes if it has ended, once per `key`. Gives the ticket's id. */
export async function reply(operator: Operator, name: string, text: string, key?: string): Promise<string> {
  const said = recordedText(operator, 'reply', text);
  return operator.ledger.transact(async (tx) => {
    const ticket = await ticketNamed(tx.db, name);
    if (key !== undefined && (await wasApplied(tx, ticket.id, key))) return ticket.id;
    const own = ticket.subscriptions.find(
      ({ thread, followed }) => sourceOf(thread) === sourceName && !followed,
    );
    const trigger = await say(
      tx,
      own?.thread ?? (await openThread(tx, `The operator on ${ticket.id}`)),
      said,
    );
    const { version } = await policyInForce(tx.db);
    await treatTrigger(tx, trigger.id, {
      disposition: 'given',
      reason: `The operator gave it to ${ticket.id}.`,
      standing: 'allowed',
      policyVersion: version,
    });
    const heard = {
      trigger,
      standing: 'allowed',
      fromAuthor: true,
      anyoneWakes: false,
      route: 'given',
    } as const;
    const { refusal } = await apply(tx, ticket.id, key ?? trigger.id, { kind: 'heard', ...heard });
    const obstacle = refusal ?? (ticket.outcome ? await lapse(tx.db, ticket) : undefined);
    if (obstacle !== undefined)
      throw new Refusal('conflict', `${obstacle} Use \`steward ask\` for new work.`);
    return ticket.id;
  });
}

/** No source is asked inside a transaction, so a requester whom only GitHub could vouch for counts as not allowed. */
async function lapse(db: Db, { id }: Ticket): Promise<string | undefined> {
  const mandate = await mandateOf(db, id);
  const { policy } = await policyInForce(db);
  const { standing } = await db
    .selectFrom('triggers')
    .select('standing')
    .where('id', '=', mandate.trigger)
    .executeTakeFirstOrThrow();
  const then = { standing, policy: await policyOf(db, mandate.policyVersion) };
  const reason = lapseOf(mandate, standingUnder(policy, mandate.requester, then) ?? 'outsider', policy);
  return reason && `${id} cannot resume. ${reason}`;
}

async function openThread(tx: Tx, title: string): Promise<ThreadId> {
  const thread = newThread(title);
  await storeThread(tx, thread);
  return thread.id;
}

async function say({ db, now }: Tx, thread: ThreadId, text: string): Promise<Message> {
  const message = newMessage(thread, text, now);
  const { id, url } = message;
  await db
    .insertInto('triggers')
    .values({ id, thread, url, body: JSON.stringify(message), state: 'new', due_at: now, at: now })
    .execute();
  return message;
}
