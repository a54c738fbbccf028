import type { TicketEvent } from './events.ts';
import type { ThreadId } from './thread.ts';

/** Tells a workflow, starting it if need be, that the ledger has something for it. */
export type Signal =
  | { readonly workflow: 'thread' | 'outbox'; readonly id: ThreadId }
  | {
      readonly workflow: 'ticket';
      readonly id: string;
      readonly name: TicketSignal;
      readonly notice: Notice;
      /** For the run that this signal may start. */
      readonly caption?: Caption;
    };

/** The Temporal UI shows a signal by its name alone, so each is named for the event that it tells of. */
export type TicketSignal =
  | TicketEvent['kind']
  | 'accepted'
  | 'message'
  | 'ciResult'
  | 'pullChanged'
  | 'conflict'
  | 'threadChanged'
  | 'wake';

/** A recorded event as its signal carries it: enough to read a history by, and to know it if it comes twice. */
export interface Notice {
  readonly id: string;
  readonly headline: string;
}

/** A run's Summary and Details, which the Temporal UI renders as Markdown. */
export interface Caption {
  readonly summary: string;
  readonly details: string;
}
