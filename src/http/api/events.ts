// What the event stream says. event-hub.ts reads it, once for all streams.
import { z } from 'zod';
import { repositoryField, ticketField, time } from '../../app/operations/fields.ts';
import type { OperationHead } from '../../app/operations/operation.ts';
import { ticketSummary } from '../../app/operations/status.ts';
import { headline } from '../../domain/headline.ts';
import { forgeNames, type Repository } from '../../domain/repository.ts';
import { isoTime } from '../../domain/time.ts';
import type { FeedRow } from '../../ledger/feed.ts';

const place = { at: time, repository: z.string().nullable(), forge: z.enum(forgeNames).nullable() };

export const streamEvent = z
  .discriminatedUnion('type', [
    z
      .object({ type: z.literal('open') })
      .describe('The first of each connection. Its id is where the stream stands.'),
    z
      .object({ type: z.literal('gap') })
      .describe(
        'Events were missed: they are over a week old, or the ledger was restored. Read the lists again.',
      ),
    z
      .object({
        type: z.literal('ticket'),
        ...place,
        ticket: z.string(),
        title: z.string(),
        stage: ticketSummary.shape.stage,
        outcome: ticketSummary.shape.outcome,
      })
      .describe('A ticket has opened, come to another stage, or ended.'),
    z
      .object({
        type: z.literal('timeline'),
        ...place,
        ticket: z.string(),
        kind: z.string(),
        headline: z.string(),
      })
      .describe("A new line of a ticket's timeline."),
    z
      .object({
        type: z.literal('decision'),
        ...place,
        trigger: z.string(),
        thread: z.string().describe("For a request that came through the API, the request's `id`."),
        decision: z.string(),
        ticket: z.string().nullable(),
      })
      .describe('A message was judged.'),
  ])
  .meta({ id: 'StreamEvent' });

type StreamEvent = z.output<typeof streamEvent>;

const streamInput = z.strictObject({
  repository: repositoryField,
  ticket: ticketField.optional(),
  after: z.string().optional().describe('The id of an event. The header `Last-Event-ID` outranks it.'),
});

export const streamEvents: OperationHead<typeof streamInput> = {
  name: 'streamEvents',
  summary: 'What happens to tickets and requests, as server-sent events',
  method: 'GET',
  path: '/events',
  scope: 'repositories',
  access: 'read',
  input: streamInput,
};

export interface FeedEntry {
  readonly seq: number;
  readonly ticket: string | null;
  readonly repository: Pick<Repository, 'key' | 'forge' | 'name'> | undefined;
  /** As it goes on the wire. */
  readonly frame: string;
}

/** A restored ledger gives its positions out again, so an id also says since when the ledger is in use. */
export function eventFrame(era: string, seq: number, event: StreamEvent): string {
  return `id: ${era}-${seq}\ndata: ${JSON.stringify(event)}\n\n`;
}

export function feedEntry(era: string, row: FeedRow): FeedEntry {
  const { seq, repository: key, forge, name } = row;
  return {
    seq,
    ticket: row.ticket ?? row.granted,
    repository: key !== null && forge !== null && name !== null ? { key, forge, name } : undefined,
    frame: eventFrame(era, seq, toStreamEvent(row)),
  };
}

function toStreamEvent(row: FeedRow): StreamEvent {
  const { type, body, stage, outcome } = row;
  const common = { at: isoTime(row.at), repository: row.name, forge: row.forge };
  const ticket = row.ticket ?? '';
  switch (type) {
    case 'ticket':
      return { type, ...common, ticket, title: row.title ?? '', stage: stage ?? 'idle', outcome };
    case 'timeline':
      return { type, ...common, ticket, kind: body?.kind ?? '', headline: body ? headline(body) : '' };
    case 'decision': {
      const judged = { trigger: row.trigger ?? '', thread: row.thread ?? '', decision: row.decision ?? '' };
      return { type, ...common, ...judged, ticket: row.granted };
    }
  }
}
