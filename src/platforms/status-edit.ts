import type { Button } from '../domain/button.ts';
import type { Outgoing } from './source.ts';

/** Puts a ticket's status below a reply's words, in place of the status that is there. */
export interface StatusEdit {
  /** What `send` gave for the reply. */
  readonly url: string;
  readonly reply: Outgoing;
  /** A time that the ledger has forgotten posted it, so it may have other words than `reply`. */
  readonly isRecovered: boolean;
  readonly isUrgent: boolean;
  /** Asked just before the write, with the tally of the last edit where the source carries one. It throws to call the write off. */
  permit(shownTally: string | undefined): Promise<NewStatus>;
}

export interface NewStatus {
  /** Markdown that reads as plain text too. The source defuses it. */
  readonly text: string;
  /** Travels unseen where the source can do that. Digits and `_` only. */
  readonly tally: string;
  /** They take the place of the reply's own. */
  readonly buttons?: readonly Button[];
  readonly signal: AbortSignal;
}

/** `edited`: a person has changed it. `frozen`: the source takes no more edits of it. */
export type StatusEditResult = 'shown' | 'missing' | 'edited' | 'frozen';
