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

export type TicketSignal = 'message' | 'stop' | 'retry' | 'policyChanged' | 'reported' | 'wake';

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
