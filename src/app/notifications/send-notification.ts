import { messageOf } from '../../domain/message-of.ts';
import type { Receiver } from '../../domain/notification.ts';
import { changeBySend, type SendEvent } from '../../domain/receipt.ts';
import { sourceOf } from '../../domain/thread.ts';
import {
  nextNotification,
  type NotificationRow,
  removeNotification,
  updateNotification,
} from '../../ledger/notifications.ts';
import { allRepositories } from '../../ledger/repositories.ts';
import type { PostWebhook } from '../../platforms/outgoing-webhook.ts';
import type { Outgoing } from '../../platforms/source.ts';
import { type AppContext, sourceFor } from '../context.ts';
import { faultOf } from '../failures.ts';
import { chatMessage } from './chat-message.ts';
import { chatView } from './chat-view.ts';
import { webhookPayload } from './webhook-payload.ts';

export interface NotifyingContext extends AppContext {
  readonly postWebhook: PostWebhook;
  /** The service is stopping. */
  readonly signal: AbortSignal;
}

/** Sends a receiver's notifications in order, for as long as they are due. Gives when the next is. None is ever given up. */
export async function sendDue(context: NotifyingContext, id: string, receiver: Receiver): Promise<number> {
  const { db } = context.ledger;
  for (;;) {
    const row = await nextNotification(db, id);
    if (!row || row.due_at > Date.now()) return row?.due_at ?? Infinity;
    const isChat = receiver.kind === 'chat';
    const event = await (isChat ? postInChat : postToWebhook)(context, receiver, row).catch(
      (error: unknown) => {
        // A stop is no failure of the receiver's. The next start goes on from what was recorded before the request.
        context.signal.throwIfAborted();
        return failure(context, error, isChat && row.misses !== null);
      },
    );
    if (event.kind === 'sent') await removeNotification(db, row.id);
    else await record(context, receiver, row, event);
  }
}

/** A request whose answer is lost is made again with the same id, by which the receiver knows it. */
async function postToWebhook(
  { ledger, postWebhook, signal }: NotifyingContext,
  receiver: Receiver,
  row: NotificationRow,
): Promise<SendEvent> {
  const payload = await webhookPayload(ledger.db, receiver, row);
  await postWebhook(receiver, `msg_${row.id}`, JSON.stringify(payload), signal);
  return { kind: 'sent', url: null };
}

/** As with a reply, one that may have been stored is looked for before it is sent again. */
async function postInChat(
  context: NotifyingContext,
  receiver: Receiver,
  row: NotificationRow,
): Promise<SendEvent> {
  const { ledger, chatAccess, writeTimeout, signal } = context;
  const { address } = receiver;
  const source = sourceFor(context, address);
  // What the chat may see is judged now, since a repository may have become private while this waited.
  const text = chatMessage(row.body, chatView(address, await allRepositories(ledger.db), chatAccess));
  const outgoing: Outgoing = { key: row.id, to: { thread: address }, text, since: row.at };
  async function claim(): Promise<AbortSignal> {
    signal.throwIfAborted();
    await record(context, receiver, row, { kind: 'claimed', deadline: Date.now() + writeTimeout });
    return AbortSignal.timeout(writeTimeout);
  }
  const url = await (row.misses === null ? source.send(outgoing, claim) : source.find(outgoing));
  return url === undefined ? { kind: 'missed' } : { kind: 'sent', url };
}

function failure({ redact }: NotifyingContext, error: unknown, looking: boolean): SendEvent {
  const fault = faultOf(error);
  if (fault.kind === 'rateLimited') return { ...fault, looking };
  // A chat that is gone is the operator's to mend, so it stays a problem.
  const kind = fault.kind === 'gone' ? 'refused' : fault.kind;
  return { kind: looking ? 'lookFailed' : kind, reason: redact(messageOf(error)) };
}

function record(
  { ledger, sources, replies }: NotifyingContext,
  receiver: Receiver,
  row: NotificationRow,
  event: SendEvent,
): Promise<void> {
  const settleTime =
    receiver.kind === 'chat' ? (sources.get(sourceOf(receiver.address))?.settleTime ?? 0) : 0;
  const { dueAt, failures, misses, reason } = changeBySend(row, event, Date.now(), {
    ...replies,
    settleTime,
  });
  return updateNotification(ledger.db, row.id, { due_at: dueAt, failures, misses, reason });
}
