import type { RepositoryKey } from '../../../domain/repository.ts';
import type { DuePoll, SurveyedRepository } from '../../forge-account.ts';
import type { RepositoryIds } from '../ids.ts';
import { type ForgeCursor, overlap, parseCursor } from '../polling/cursor.ts';

/** For this many seconds after a change a repository is read at growing intervals, since most edits follow soon. */
export const warmFor = 3600;
/** While a survey fails, this many repositories are polled in its place. */
const unseenPerPoll = 4;
const roundsPerVisit = 6;

/** What a repository's cursor says. Times are seconds by the forge's clock. */
interface CursorState {
  readonly key: RepositoryKey;
  readonly number: number;
  readonly start: number;
  /** When its last poll began, or 0. */
  readonly readAt: number;
  /** The latest change that a poll has seen. */
  readonly seenAt: number;
  /** A catch-up is under way, a ticket has begun to watch a thread, or surveys may have asked under a former name. */
  readonly isBehind: boolean;
  readonly isUnsettled: boolean;
  /** Threads that changed lately are owed another visit. */
  readonly hasRecent: boolean;
  readonly hasWatched: boolean;
}

export interface ReadState extends CursorState {
  /** Its latest change that a survey has seen, or 0. */
  readonly changedAt: number;
  /** Surveys have seen all that changed since its last poll. */
  readonly isCovered: boolean;
  readonly isUnseen: boolean;
}

/** Parses each cursor once, since most stay as they are from one survey to the next. */
export class ReadStates {
  readonly #parsed = new Map<RepositoryKey, { stored: string; cursor: ForgeCursor }>();

  of({ key, entry, watched }: SurveyedRepository, ids: RepositoryIds, stored: string = ''): CursorState {
    const kept = this.#parsed.get(key);
    const cursor = kept?.stored === stored ? kept.cursor : parseCursor(stored);
    this.#parsed.set(key, { stored, cursor });
    const { start, readAt = 0, issues, pulls, comments, agenda } = cursor;
    const rotation = new Set(agenda.rotation);
    const numbers = watched.flatMap((thread) => ids.numberOf(thread) ?? []);
    const stamps = [...Object.values(issues.seen), ...Object.values(pulls.seen)];
    return {
      ...{ key, number: entry.number, start, readAt },
      seenAt: stamps.reduce((latest, at) => Math.max(latest, at), 0),
      isBehind:
        cursor.name.toLowerCase() !== entry.name ||
        [issues, pulls, comments].some(({ catchUp }) => catchUp) ||
        numbers.some((each) => !rotation.has(each)),
      isUnsettled: agenda.unsettled.length > 0,
      hasRecent: agenda.recent.length > 0,
      hasWatched: numbers.length > 0,
    };
  }
}

interface PollRound {
  readonly now: number;
  readonly round: number;
  readonly isStarting: boolean;
  readonly skipsVisits: boolean;
  /** How many repositories with no sign of a change are read in a poll. It may be a fraction. */
  readonly quietPerPoll: number;
}

/** All that have news or something under way, and a bounded number of the others in turn. */
export function choosePolls(states: readonly ReadState[], round: PollRound): DuePoll[] {
  const due = new Map<RepositoryKey, boolean>();
  const add = (chosen: readonly ReadState[], isBrief: (state: ReadState) => boolean): void => {
    for (const state of chosen) due.set(state.key, isBrief(state));
  };
  const others = (): ReadState[] =>
    states.filter(({ key }) => !due.has(key)).sort((a, b) => a.readAt - b.readAt);
  const owesNoVisit = ({ hasRecent }: ReadState): boolean => round.skipsVisits || !hasRecent;

  add(
    states.filter((state) => hasNews(state, round.isStarting)),
    () => false,
  );
  add(
    others().filter(({ isUnsettled }) => isUnsettled),
    owesNoVisit,
  );
  const unseen = others().filter(({ isUnseen }) => isUnseen);
  add(round.isStarting ? unseen : unseen.slice(0, unseenPerPoll), () => false);
  if (!round.isStarting) {
    const warm = others()
      .filter((state) => isWarm(state, round.now))
      .sort((a, b) => nextLook(a, round.now) - nextLook(b, round.now))
      .slice(0, 1);
    add(warm, owesNoVisit);
    const quiet = others();
    const count =
      Math.ceil((round.round + 1) * round.quietPerPoll) - Math.ceil(round.round * round.quietPerPoll);
    // A visit costs more than a repository's lists, so it takes the place of the other quiet ones.
    const visits =
      !round.skipsVisits &&
      warm.length === 0 &&
      quiet[0]?.hasWatched === true &&
      round.round % roundsPerVisit === 3;
    add(quiet.slice(0, warm.length > 0 || visits ? Math.min(1, count) : count), () => !visits);
  }
  return [...due].map(([key, isBrief]) => ({ key, isBrief }));
}

function hasNews(state: ReadState, isStarting: boolean): boolean {
  const { changedAt, readAt, seenAt } = state;
  if (state.isBehind || !state.isCovered) return true;
  // Stamps are whole seconds, and a repository's lists can lag behind the survey.
  return changedAt > 0 && (changedAt >= readAt || (mayLag(state) && (isStarting || changedAt > seenAt)));
}

function mayLag({ changedAt, readAt }: ReadState): boolean {
  return readAt <= changedAt + overlap;
}

function isWarm(state: ReadState, now: number): boolean {
  return (
    state.hasRecent || mayLag(state) || (now <= state.changedAt + warmFor && nextLook(state, now) <= now)
  );
}

/** Each pause is as long as all before it. */
function nextLook({ changedAt, readAt }: ReadState, now: number): number {
  return readAt + Math.min(readAt - changedAt, now <= changedAt + warmFor ? Infinity : overlap);
}
