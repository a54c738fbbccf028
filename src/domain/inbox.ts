import { type Note, noteWakes } from './note.ts';
import type { Input, Ticket } from './ticket.ts';

/** A turn is offered no more than this; the rest waits for the next one. */
const inputsPerTurn = 200;

export type Held = Extract<Input, { role: 'held' }>;

export function isHeld(input: Input): input is Held {
  return input.role === 'held';
}

export function wantsTurn(ticket: Ticket): boolean {
  if (ticket.hold) return false;
  return ticket.notes.some(noteWakes) || ticket.inbox.some((input) => input.role !== 'context');
}

/** The notes that no running turn was given. */
export function unofferedNotes({ turn, notes }: Ticket): readonly Note[] {
  return notes.slice(turn?.notes ?? 0);
}

/** A person has been told that Steward is on it, and the worker has yet to learn of it. */
export function extensionIsUnread(ticket: Ticket): boolean {
  return ticket.notes.some((note) => note.kind === 'extended');
}

export function openingInputs(ticket: Ticket): Input[] {
  return ticket.inbox.slice(0, inputsPerTurn);
}

/** People's messages that arrived during the running turn and were not offered to it yet. */
export function steeringInputs({ turn, inbox }: Ticket): Held[] {
  if (!turn || turn.inputs.length >= inputsPerTurn) return [];
  const offered = new Set(turn.inputs);
  const waiting = inbox.filter(isHeld).filter((input) => !offered.has(input.id));
  return waiting.slice(0, inputsPerTurn - turn.inputs.length);
}

/** The messages that the running turn was offered and has not handed back, oldest first. */
export function heldInTurn({ turn, inbox }: Ticket): Held[] {
  const offered = new Set(turn?.inputs);
  return inbox.filter(isHeld).filter((input) => offered.has(input.id));
}

/** One ticket's share in a person's waking message. */
export interface Holding {
  readonly trigger: string;
  /** `dropped` was unread when the ticket was stopped, and goes no further. */
  readonly state: 'unread' | 'handled' | 'returned' | 'dropped';
  readonly reason?: string;
}

/** A held message goes on to the gate only when every holder has returned it. */
export function isReleased(holdings: readonly Pick<Holding, 'state'>[]): boolean {
  return holdings.length > 0 && holdings.every((holding) => holding.state === 'returned');
}
