// Notifications follow from the ledger's present state, and not from its events. So nothing that raises or ends a
// concern has to know of them, and a crash between the two loses none.
import type { Concern } from '../../domain/concern.ts';
import { messageOf } from '../../domain/message-of.ts';
import {
  type NotificationContent,
  type NotificationSettings,
  type Receiver,
  receiverName,
} from '../../domain/notification.ts';
import { reviewConcerns } from '../../domain/rules/notifying.ts';
import { readFact } from '../../ledger/facts.ts';
import {
  addNotification,
  doubtNotificationsBefore,
  findReceiver,
  followedBy,
  nextNotification,
  removeReceiversBut,
  storeFollowed,
  storeReceiver,
} from '../../ledger/notifications.ts';
import { receiverSubject } from '../../ledger/problems.ts';
import { allRepositories } from '../../ledger/repositories.ts';
import { digest } from '../../ledger/stamps.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { isListed } from '../../policy/chat-access.ts';
import { concernReader, type PresentConcerns } from './concerns.ts';
import { type NotifyingContext, sendDue } from './send-notification.ts';

/** What is known of a receiver between rounds, so that a round in which nothing has happened asks nothing more. */
interface Watch {
  readonly id: string;
  readonly receiver: Receiver;
  /** Of the concerns at its last review. */
  version?: string | undefined;
  reviewAt: number;
  sendAt: number;
  sending?: Promise<void> | undefined;
}

export interface Notifier {
  /** Works out what is to be told, and starts sending it. It waits for no receiver. */
  round(): Promise<void>;
  /** Resolves once nothing is being sent. */
  sent(): Promise<void>;
}

export async function openNotifier(
  context: NotifyingContext,
  { to, delay }: NotificationSettings,
  stateDir: string,
): Promise<Notifier> {
  const { ledger, log } = context;
  const watches = to.map((receiver): Watch => ({
    id: digest(receiver.address),
    receiver,
    reviewAt: 0,
    sendAt: 0,
  }));
  await removeReceiversBut(
    ledger.db,
    watches.map(({ id }) => id),
  );
  await doubtNotificationsBefore(ledger.db, Number(await readFact(ledger.db, 'since')));
  const read = concernReader(context, stateDir);
  const startedAt = Date.now();

  async function send(watch: Watch): Promise<void> {
    try {
      watch.sendAt = await sendDue(context, watch.id, watch.receiver);
      // What was held back while it was behind can be told now.
      if (watch.sendAt === Infinity) watch.version = undefined;
    } catch (error) {
      if (!context.signal.aborted)
        log.warn(`Could not notify ${receiverName(watch.receiver)}: ${messageOf(error)}`);
    }
  }

  return {
    async round() {
      const present = await read();
      for (const watch of watches) {
        if (watch.sending) continue;
        if (watch.version !== present.version || watch.reviewAt <= Date.now()) {
          const { nextAt, sendAt } = await ledger.transact((tx) =>
            review(tx, watch, present, { delay, startedAt }),
          );
          Object.assign(watch, { version: present.version, reviewAt: nextAt, sendAt });
        }
        if (watch.sendAt <= Date.now())
          watch.sending = send(watch).finally(() => (watch.sending = undefined));
      }
    },
    async sent() {
      await Promise.all(watches.flatMap(({ sending }) => sending ?? []));
    },
  };
}

/** What a receiver knows changes in one transaction with the notifications that tell it. */
async function review(
  tx: Tx,
  { id, receiver }: Watch,
  present: PresentConcerns,
  times: { readonly delay: number; readonly startedAt: number },
): Promise<{ nextAt: number; sendAt: number }> {
  const { db, now } = tx;
  const isChat = receiver.kind === 'chat';
  const stored = await findReceiver(db, id);
  const interests = JSON.stringify([receiver.about.toSorted(), receiver.repositories?.toSorted()]);
  const isWanted = await receiverFilter(tx, id, receiver);
  const wanted = new Map(
    present
      .all()
      .filter(isWanted)
      .map((concern) => [concern.key, concern]),
  );
  const known = await followedBy(db, id);
  // One that the receiver is no longer set to hear of is dropped in silence, since it is not over.
  const kept = new Map([...known].filter(([, { concern }]) => isWanted(concern)));
  const { followed, news, recent, nextAt } = reviewConcerns(kept, wanted, {
    ...times,
    now,
    isNew: stored?.interests !== interests,
    isBehind: (await nextNotification(db, id)) !== undefined,
    recent: isChat ? (stored?.recent ?? {}) : undefined,
  });
  if (stored?.interests !== interests || news.length > 0)
    await storeReceiver(tx, id, { name: receiverName(receiver), interests, recent });
  await storeFollowed(tx, id, known, followed);

  const waiting = [...wanted.values()].filter(({ topic }) => topic !== 'problem').length;
  const contents: NotificationContent[] = stored ? [] : [{ kind: 'started', waiting }];
  for (const part of isChat ? [news] : news.map((each) => [each]))
    if (part.length > 0) contents.push({ kind: 'news', news: part });
  for (const content of contents) await addNotification(tx, id, content);
  return { nextAt, sendAt: (await nextNotification(db, id))?.due_at ?? Infinity };
}

async function receiverFilter(
  { db }: Tx,
  id: string,
  { about, repositories }: Receiver,
): Promise<(concern: Concern) => boolean> {
  const listed = repositories && (await allRepositories(db)).filter((each) => isListed(repositories, each));
  const keys = listed && new Set(listed.map(({ key }) => key));
  return (concern) => {
    if (!about.includes(concern.topic) || (keys && concern.repository && !keys.has(concern.repository)))
      return false;
    if (concern.topic === 'problem') return concern.key !== `problem/${receiverSubject(id)}`;
    return !concern.isShared || !about.includes('problem');
  };
}
