import { isHeld } from './inbox.ts';
import type { RepositoryKey } from './repository.ts';
import type { Ticket } from './ticket.ts';

/** The name of the runner inside the service's own process. */
export const ownRunner = 'local';

export interface SlotRequest {
  readonly ticket: string;
  readonly repository: RepositoryKey;
  /** When it began to wait. */
  readonly since: number;
  readonly byPerson: boolean;
  /** No person waits for it. */
  readonly isBackground?: boolean;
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

/** What a repository has had. */
export interface Share {
  readonly held: number;
  /** When it last got a slot. */
  readonly grantedAt: number;
}

export interface SlotGrant {
  readonly ticket: string;
  readonly repository: RepositoryKey;
  readonly runner: string;
}

/** A ticket that has never had a turn is a new start, whatever was said to it meanwhile. */
export function wokenByPerson(ticket: Ticket): boolean {
  if (ticket.notes.some((note) => note.kind === 'retry' && note.by !== ticket.batch)) return true;
  return (
    ticket.turns > 0 &&
    (ticket.inbox.some(isHeld) || ticket.notes.some((note) => note.kind === 'extended' && !note.isFiring))
  );
}

/** How many slots background work may hold: all but one, so that a person's request begins at once. */
export const backgroundSlots = (runners: readonly Capacity[]): number =>
  Math.max(1, runners.reduce((sum, { maxWorkers }) => sum + maxWorkers, 0) - 1);

interface Room {
  readonly runner: string;
  readonly isModelDown: boolean;
  free: number;
}

/**
 * The next slot goes to the repository that holds the fewest, and among equals to the one that has gone longest without.
 * Within a repository it is first come, first served, except that a person's wake goes ahead.
 * Background work gets only what nothing else can use.
 */
export function grants(
  runners: readonly Capacity[],
  oldestFirst: readonly SlotRequest[],
  given: ReadonlyMap<RepositoryKey, Share> = new Map(),
  heldInBackground = 0,
): SlotGrant[] {
  const rooms = runners
    .filter(({ maxWorkers }) => maxWorkers > 0)
    .map(({ runner, maxWorkers, held, isModelDown }) => ({ runner, isModelDown, free: maxWorkers - held }));
  const shares = new Map(given);
  const shareOf = ({ repository }: SlotRequest): Share => shares.get(repository) ?? { held: 0, grantedAt: 0 };
  const granted: SlotGrant[] = [];
  function grantAmong(requests: readonly SlotRequest[], most: number): void {
    let waiting = requests.toSorted((a, b) => Number(b.byPerson) - Number(a.byPerson));
    for (let left = most; left > 0; left--) {
      const next = nextGrant(rooms, waiting, shareOf);
      if (!next) return;
      const { request, room } = next;
      room.free -= 1;
      shares.set(request.repository, { held: shareOf(request).held + 1, grantedAt: Number.MAX_SAFE_INTEGER });
      waiting = waiting.filter((other) => other !== request);
      granted.push({ ticket: request.ticket, repository: request.repository, runner: room.runner });
    }
  }
  const background = oldestFirst.filter(({ isBackground }) => isBackground);
  grantAmong(
    oldestFirst.filter(({ isBackground }) => !isBackground),
    Infinity,
  );
  grantAmong(background, backgroundSlots(runners) - heldInBackground);
  return granted;
}

/**
 * A ticket that has no runner yet goes to the one with the most room, of those whose model is up if any has room.
 * A person's wake may use one extra slot of a runner's. It overtakes another repository in that way only once, since
 * a runner that is always over its limit would never have room for that one.
 */
function nextGrant(
  rooms: readonly Room[],
  waiting: readonly SlotRequest[],
  shareOf: (request: SlotRequest) => Share,
): { request: SlotRequest; room: Room } | undefined {
  const inTurn = waiting.toSorted(
    (a, b) => shareOf(a).held - shareOf(b).held || shareOf(a).grantedAt - shareOf(b).grantedAt,
  );
  const passed = new Map<RepositoryKey, SlotRequest>();
  for (const request of inTurn) {
    const { repository, byPerson } = request;
    const hasOvertaken = (room: Room): boolean =>
      [...passed.values()].some(
        (other) =>
          other.repository !== repository && mayUse(other, room) && other.since <= shareOf(request).grantedAt,
      );
    const usable = rooms.filter((room) => mayUse(request, room));
    const [room] = usable
      .filter((each) => each.free > 0 || (each.free === 0 && byPerson && !hasOvertaken(each)))
      .sort((a, b) => Number(a.isModelDown) - Number(b.isModelDown) || b.free - a.free);
    if (room) return { request, room };
    if (usable.length > 0 && !passed.has(repository)) passed.set(repository, request);
  }
  return undefined;
}

const mayUse = ({ runner }: SlotRequest, room: Room): boolean => runner === null || runner === room.runner;
