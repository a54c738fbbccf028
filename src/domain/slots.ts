import { isHeld } from './inbox.ts';
import type { Ticket } from './ticket.ts';

export interface SlotRequest {
  readonly ticket: string;
  readonly byPerson: boolean;
}

/** A ticket that has never had a turn is a new start, whatever was said to it meanwhile. */
export function wokenByPerson(ticket: Ticket): boolean {
  if (ticket.notes.some((note) => note.kind === 'retry')) return true;
  return (
    ticket.turns > 0 && (ticket.inbox.some(isHeld) || ticket.notes.some((note) => note.kind === 'extended'))
  );
}

/** First come, first served, except that a person's wake goes ahead and may use one extra slot. */
export function grants(held: number, oldestFirst: readonly SlotRequest[], maxWorkers: number): string[] {
  const take = (byPerson: boolean, free: number): string[] =>
    oldestFirst
      .filter((request) => request.byPerson === byPerson)
      .slice(0, Math.max(0, free))
      .map((request) => request.ticket);
  const people = take(true, maxWorkers + 1 - held);
  return [...people, ...take(false, maxWorkers - held - people.length)];
}
