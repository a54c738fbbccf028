import { isHeld } from './inbox.ts';
import type { Ticket } from './ticket.ts';

/** The name of the runner inside the service's own process. */
export const ownRunner = 'local';

export interface SlotRequest {
  readonly ticket: string;
  readonly byPerson: boolean;
  /** A ticket sticks to the runner that has its directory. */
  readonly runner: string | null;
}

/** A runner that is present. */
export interface Capacity {
  readonly runner: string;
  readonly maxWorkers: number;
  readonly held: number;
  readonly isModelDown: boolean;
}

export interface SlotGrant {
  readonly ticket: string;
  readonly runner: string;
}

/** A ticket that has never had a turn is a new start, whatever was said to it meanwhile. */
export function wokenByPerson(ticket: Ticket): boolean {
  if (ticket.notes.some((note) => note.kind === 'retry')) return true;
  return (
    ticket.turns > 0 && (ticket.inbox.some(isHeld) || ticket.notes.some((note) => note.kind === 'extended'))
  );
}

/**
 * First come, first served, except that a person's wake goes ahead and may use one extra slot of a runner's.
 * A ticket that has no runner yet goes to the one with the most room, of those whose model is up if any has room.
 */
export function grants(runners: readonly Capacity[], oldestFirst: readonly SlotRequest[]): SlotGrant[] {
  const rooms = runners
    .filter(({ maxWorkers }) => maxWorkers > 0)
    .map(({ runner, maxWorkers, held, isModelDown }) => ({ runner, isModelDown, free: maxWorkers - held }));
  const inTurn = oldestFirst.toSorted((a, b) => Number(b.byPerson) - Number(a.byPerson));
  return inTurn.flatMap(({ ticket, byPerson, runner }) => {
    const [room] = rooms
      .filter((each) => runner === null || each.runner === runner)
      .filter(({ free }) => free >= (byPerson ? 0 : 1))
      .sort((a, b) => Number(a.isModelDown) - Number(b.isModelDown) || b.free - a.free);
    if (!room) return [];
    room.free -= 1;
    return [{ ticket, runner: room.runner }];
  });
}
