import type { TicketEvent } from '../domain/events.ts';
import { replyKey } from './apply-event.ts';
import type { Db } from './database.ts';

export interface EarlierReply {
  readonly eventId: string;
  /** The receipt of the post that shows it. */
  readonly receipt: string;
  readonly event: Extract<TicketEvent, { kind: 'replied' }>;
}

const lookBack = 200;

/** The worker's replies since it last ended a turn in good order, newest first. */
export async function repliesSinceLastTurn(db: Db, ticket: string): Promise<EarlierReply[]> {
  const rows = await db
    .selectFrom('events')
    .select(['id', 'body'])
    .where('ticket', '=', ticket)
    .where('kind', 'in', ['replied', 'turnEnded', 'retry'])
    .orderBy('seq', 'desc')
    .limit(lookBack)
    .execute();
  const replies: EarlierReply[] = [];
  for (const { id, body: event } of rows) {
    if (event.kind === 'replied')
      replies.push({ eventId: id, receipt: event.replaces ?? replyKey(ticket, id), event });
    else if (!isCutOff(event)) break;
  }
  return replies;
}

function isCutOff(event: TicketEvent): boolean {
  if (event.kind !== 'turnEnded') return false;
  const { ending } = event.result;
  return ending.kind === 'failed'
    ? ending.transient
    : ['interrupted', 'unprepared', 'refused'].includes(ending.kind);
}
