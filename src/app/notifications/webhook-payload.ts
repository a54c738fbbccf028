import type { Receiver } from '../../domain/notification.ts';
import { isoTime } from '../../domain/time.ts';
import type { Db } from '../../ledger/database.ts';
import type { NotificationRow } from '../../ledger/notifications.ts';
import { outgoingKey } from '../../ledger/stamps.ts';
import { repositoryLabels } from '../queries/repositories.ts';
import { mayNameAnyRepository } from './concerns.ts';

export interface WebhookPayload {
  readonly type: 'notifications.started' | 'notifications.restored' | 'concern.raised' | 'concern.ended';
  readonly timestamp: string;
  readonly data: object;
}

/** A webhook's notification has one piece of news. */
export async function webhookPayload(
  db: Db,
  { repositories }: Receiver,
  { body, at }: NotificationRow,
): Promise<WebhookPayload> {
  const timestamp = isoTime(at);
  if (body.kind === 'started')
    return { type: 'notifications.started', timestamp, data: { waiting: body.waiting } };
  if (body.kind === 'restored') return { type: 'notifications.restored', timestamp, data: {} };
  const [news] = body.news;
  if (!news) throw new Error('A notification with no news was stored.');
  const { concern, since, goneAt } = news;
  const ticket = concern.topic === 'problem' ? undefined : concern;
  const data = {
    concern: await outgoingKey(db, concern.key),
    topic: concern.topic,
    problem: concern.topic === 'problem' ? concern.kind : null,
    ticket: ticket?.ticket ?? null,
    title: ticket?.title ?? null,
    url: ticket?.url ?? null,
    repository: concern.repository ? (await repositoryLabels(db))(concern.repository) : null,
    text: repositories && mayNameAnyRepository(concern) ? 'See `steward status`.' : concern.text,
    since: isoTime(since),
    endedAt: goneAt === null ? null : isoTime(goneAt),
  };
  return { type: goneAt === null ? 'concern.raised' : 'concern.ended', timestamp, data };
}
