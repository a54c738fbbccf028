import type { TicketEvent } from '../../domain/events.ts';
import { headline, inFull } from '../../domain/headline.ts';
import type { Mandate } from '../../domain/mandate.ts';
import { oneLine } from '../../domain/markdown.ts';
import { isoTime } from '../../domain/time.ts';
import type { Db } from '../../ledger/database.ts';
import { eventsBefore } from '../../ledger/events.ts';
import { type Page, paged, type PageRequest } from './paging.ts';

export interface TimelineEntry {
  readonly at: string;
  /** `asked` is the request, which comes before every event. */
  readonly kind: TicketEvent['kind'] | 'asked';
  /** On one short line. */
  readonly headline: string;
  /** The same, with all that was written. */
  readonly text: string;
}

export interface Request {
  readonly url: string;
  readonly trigger: string;
  readonly author: string;
  readonly text: string;
  /** When it was written, which can be long before the ticket opened. */
  readonly at: string;
}

export function queryTimeline(
  db: Db,
  ticket: string,
  { request, mandates }: { request: Request; mandates: readonly Mandate[] },
  page: PageRequest,
): Promise<Page<TimelineEntry>> {
  const text = `Asked by ${request.author}`;
  const asked = { position: 0, at: request.at, kind: 'asked', headline: oneLine(text, 120), text } as const;
  const read = async (before: number, limit: number): Promise<(TimelineEntry & { position: number })[]> => {
    const events = await eventsBefore(db, ticket, before, limit);
    const entries = events.map(({ seq, id, body, at }) => ({
      position: seq,
      at: isoTime(at),
      kind: body.kind,
      headline: headline(body),
      text: entryText(body, id, mandates),
    }));
    return before > 0 ? [...entries, asked] : [];
  };
  return paged(page, read, ({ position, ...entry }) => entry);
}

export function entryText(event: TicketEvent, id: string, mandates: readonly Mandate[]): string {
  return [inFull(event), ...alsoWritten(event, id, mandates)].join('\n');
}

/** What people or the worker wrote with an event, beyond its own words. */
function alsoWritten(event: TicketEvent, id: string, mandates: readonly Mandate[]): string[] {
  switch (event.kind) {
    case 'heard':
      return event.trigger.kind === 'message'
        ? (event.trigger.review?.comments.map(inlineComment) ?? [])
        : [];
    case 'reviewed':
      return event.comments.map(inlineComment);
    case 'reported':
      return event.report.state === 'waiting' && event.report.question ? [event.report.question] : [];
    case 'extended':
      return mandates.filter(({ trigger }) => id.startsWith(`${trigger}/`)).map(({ request }) => request);
    default:
      return [];
  }
}

function inlineComment({ path, line, text }: { path: string; line: number | null; text: string }): string {
  return `${path}${line ? `:${line}` : ''}: ${text}`;
}
