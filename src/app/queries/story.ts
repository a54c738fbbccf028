// Turns a ticket's events into the rows of its workflow's timeline.
import type { TicketEvent } from '../../domain/events.ts';
import { headline } from '../../domain/headline.ts';
import type { Mandate } from '../../domain/mandate.ts';
import { oneLine } from '../../domain/markdown.ts';
import { describeMandate } from '../../domain/ticket-status.ts';
import type { Outcome } from '../../domain/ticket.ts';
import { isoTime } from '../../domain/time.ts';
import type { Db } from '../../ledger/database.ts';
import { eventsAfter, type EventRow } from '../../ledger/events.ts';
import { readMandates } from '../../ledger/tickets.ts';
import { entryText } from './timeline.ts';

export interface StoryRow {
  readonly headline: string;
  readonly text: string;
  /** When it was recorded. A run that takes over tells the earlier story again, all at once. */
  readonly at?: string;
  /** The id of its event, which a signal of that event has too. */
  readonly event?: string;
}

export interface Story {
  readonly rows: readonly StoryRow[];
  /** The position of the newest event, from which the next part is told. */
  readonly position: number;
  /** The assignment or its worker caused every one of these events. */
  readonly isOwnWork: boolean;
}

const mostEvents = 1000;
const mostRows = 60;
const mostMessagesInARow = 5;
const longestText = 1500;

/** Steps that nobody asks about, or that the next row implies. The assignment's history has them. */
const routine: readonly TicketEvent['kind'][] = [
  'turnBegan',
  'sessionOpened',
  'steered',
  'claimed',
  'checkSkipped',
  'spent',
  'modelWaitEnded',
  'timePassed',
  'assignmentEnded',
];

const ownWork: readonly TicketEvent['kind'][] = [
  ...([
    'prepared',
    'turnBegan',
    'sessionOpened',
    'reported',
    'replied',
    'reviewed',
    'spent',
    'turnEnded',
  ] as const),
  ...(['lookedUp', 'labelled', 'reran', 'rerunsSpent', 'resolving'] as const),
  ...(['inspected', 'checked', 'claimed', 'published', 'mergeConsidered'] as const),
];

export function storyRow(text: string, label = text): StoryRow {
  const cut = text.length > longestText ? `${text.slice(0, longestText)}…` : text;
  return { headline: oneLine(label, 120), text: cut };
}

/** All that happened after a position. With none, it begins at the request. */
export async function storyAfter(
  db: Db,
  ticket: string,
  position: number | null,
  ending: Outcome | null,
): Promise<Story> {
  const events = await eventsAfter(db, ticket, position ?? 0, mostEvents);
  const needsMandates = position === null || events.some(({ kind }) => kind === 'extended');
  const mandates = needsMandates ? await readMandates(db, ticket) : [];
  const rows = batched(events.filter(({ body }) => isTold(body))).flatMap((batch) =>
    storyRows(batch, mandates),
  );
  const last = events.at(-1);
  const isCut = events.length === mostEvents || rows.length > mostRows;
  return {
    rows: [
      ...(position === null ? mandates.slice(0, 1).flatMap(grantRows) : []),
      ...(isCut ? [storyRow(`Too many events to list. For all of them: steward show ${ticket}`)] : []),
      ...rows.slice(-mostRows),
      ...(ending && last ? [{ ...storyRow(`Ended as ${ending}`), event: last.id }] : []),
    ],
    position: last?.seq ?? position ?? 0,
    isOwnWork:
      last !== undefined && events.length < mostEvents && events.every(({ kind }) => ownWork.includes(kind)),
  };
}

function isTold(event: TicketEvent): boolean {
  if (event.kind === 'prepared') return !event.result.passed;
  if (event.kind === 'turnEnded') return event.result.ending.kind !== 'finished';
  if (event.kind === 'inspected') return !['clear', 'nothingNew'].includes(event.verdict.kind);
  return !routine.includes(event.kind);
}

const isComment = ({ body }: EventRow): boolean =>
  body.kind === 'heard' && body.trigger.kind === 'message' && !body.trigger.review;

/** Comments that follow one another stay together. Every other event stands alone. */
function batched(events: readonly EventRow[]): EventRow[][] {
  const batches: EventRow[][] = [];
  for (const event of events) {
    const last = batches.at(-1);
    if (last?.[0] && isComment(last[0]) && isComment(event)) last.push(event);
    else batches.push([event]);
  }
  return batches;
}

function storyRows(batch: readonly EventRow[], mandates: readonly Mandate[]): StoryRow[] {
  if (batch.length > mostMessagesInARow) {
    const lines = batch.map(({ body }) => headline(body));
    return [storyRow(lines.join('\n'), `${batch.length} messages, the last from ${lines.at(-1) ?? ''}`)];
  }
  return batch.flatMap(({ id, body, at }) => {
    const granted = body.kind === 'extended' && mandates.find(({ trigger }) => id.startsWith(`${trigger}/`));
    if (granted) return grantRows(granted);
    return [{ ...storyRow(entryText(body, id, mandates), headline(body)), at: isoTime(at), event: id }];
  });
}

function grantRows(mandate: Mandate): StoryRow[] {
  const terms = describeMandate(mandate);
  return [
    storyRow(`Asked by ${mandate.requester.login}: ${mandate.request}`),
    storyRow(`${terms}\nGranted under policy ${mandate.policyVersion}`, terms),
  ];
}
