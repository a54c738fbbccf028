// When a receiver is told of a concern, and when that it is over.
import type { Concern, ConcernTopic } from '../concern.ts';

/** What one receiver knows of one concern. It is stored as JSON. */
export interface FollowedConcern {
  readonly concern: Concern;
  /** A `history` one was there before the receiver. An `over` one is remembered for a while, in case it comes back. */
  readonly state: 'untold' | 'told' | 'history' | 'over';
  readonly since: number;
  readonly goneAt: number | null;
  /** How often it has come back after it was said to be over. */
  readonly returns: number;
}

export interface ConcernNews {
  readonly concern: Concern;
  readonly since: number;
  /** Null unless the news is that it is over. */
  readonly goneAt: number | null;
}

/** The times of a chat's recent messages, by what they were about. */
export type RecentMessages = Partial<Record<ConcernTopic | 'over', readonly number[]>>;

export interface NotifyingTerms {
  readonly now: number;
  /** A start clears the problems and finds them again, so no concern counts as gone since before it. */
  readonly startedAt: number;
  /** How long a concern lasts before it is told. All other waits are multiples of it. */
  readonly delay: number;
  /** The receiver is new, or has been set to hear of other things. */
  readonly isNew: boolean;
  /** It has not taken its last notification yet. What comes and goes meanwhile is never told. */
  readonly isBehind: boolean;
  /** Absent for a program, which gets everything at once. */
  readonly recent: RecentMessages | undefined;
}

export interface ConcernReview {
  /** One that is unchanged is the object that was given. */
  readonly followed: ReadonlyMap<string, FollowedConcern>;
  readonly news: readonly ConcernNews[];
  readonly recent: RecentMessages | undefined;
  /** Until then another review finds nothing, unless the concerns change. */
  readonly nextAt: number;
}

// In delays. With the default of 30 seconds: five minutes, an hour and a day.
const problemCalm = 10;
const paceWindow = 120;
const remembered = 2880;
const mostDoublings = 5;

export function reviewConcerns(
  known: ReadonlyMap<string, FollowedConcern>,
  present: ReadonlyMap<string, Concern>,
  terms: NotifyingTerms,
): ConcernReview {
  const { now, recent, delay } = terms;
  const followed = new Map<string, FollowedConcern>();
  for (const key of new Set([...known.keys(), ...present.keys()])) {
    const was = known.get(key);
    const isFolded = was?.state === 'told' && isWithinWider(key, present);
    const next = observed(was, present.get(key) ?? (isFolded ? was.concern : undefined), terms);
    if (next) followed.set(key, next);
  }

  const news: ConcernNews[] = [];
  let nextAt = Infinity;
  for (const [key, each] of followed) {
    const concern = present.get(key) ?? each.concern;
    const at = dueAt(each, concern, terms);
    if (at > now) {
      nextAt = Math.min(nextAt, at);
      continue;
    }
    if (hasNews(each)) {
      if (terms.isBehind) continue;
      news.push({ concern, since: each.since, goneAt: each.goneAt });
    }
    const next = advanced({ ...each, concern });
    if (next) followed.set(key, next);
    else followed.delete(key);
    if (next) nextAt = Math.min(nextAt, dueAt(next, concern, terms));
  }

  if (!recent || news.length === 0) return { followed, news, recent, nextAt };
  const told = [...new Set(news.map(newsLane))].map(
    (lane) => [lane, [...within(recent[lane], now, delay), now]] as const,
  );
  return { followed, news, recent: { ...recent, ...Object.fromEntries(told) }, nextAt };
}

/** When more repositories fail, their problems become one of their forge's. Its key is the start of theirs, and they are not over. */
const isWithinWider = (key: string, present: ReadonlyMap<string, Concern>): boolean =>
  present.has(key.slice(0, key.lastIndexOf('/')));

function observed(
  known: FollowedConcern | undefined,
  concern: Concern | undefined,
  { now, isNew }: NotifyingTerms,
): FollowedConcern | undefined {
  if (!concern) return known?.goneAt === null ? { ...known, goneAt: now } : known;
  if (known?.state === 'over')
    return { concern, state: 'untold', since: now, goneAt: null, returns: known.returns + 1 };
  if (known) return known.goneAt === null ? known : { ...known, goneAt: null };
  if (isNew && concern.isOfWork) return { concern, state: 'history', since: now, goneAt: null, returns: 0 };
  return isBusy(concern) ? undefined : { concern, state: 'untold', since: now, goneAt: null, returns: 0 };
}

const isBusy = (concern: Concern): boolean => concern.topic !== 'problem' && concern.isBusy;

const hasNews = ({ state, goneAt }: FollowedConcern): boolean =>
  state === (goneAt === null ? 'untold' : 'told');

function dueAt(each: FollowedConcern, concern: Concern, terms: NotifyingTerms): number {
  const { state, since, goneAt, returns } = each;
  const { delay, startedAt } = terms;
  if (goneAt === null) {
    if (state !== 'untold' || isBusy(concern)) return Infinity;
    return Math.max(since + delay, nextMessageAt(concern.topic, terms));
  }
  if (state === 'over') return goneAt + remembered * delay;
  // A problem that keeps coming back must stay away ever longer, so that it ends up as one.
  const calm = concern.topic === 'problem' ? problemCalm * 2 ** Math.min(returns, mostDoublings) : 1;
  const calmAt = Math.max(goneAt, startedAt) + calm * delay;
  return state === 'told' ? Math.max(calmAt, nextMessageAt('over', terms)) : calmAt;
}

function advanced(each: FollowedConcern): FollowedConcern | undefined {
  const { concern, state, goneAt, returns } = each;
  if (goneAt === null) return { ...each, state: 'told' };
  const wasTold = state === 'told' || (state === 'untold' && returns > 0);
  return concern.topic === 'problem' && wasTold ? { ...each, state: 'over' } : undefined;
}

const newsLane = ({ concern, goneAt }: ConcernNews): keyof RecentMessages =>
  goneAt === null ? concern.topic : 'over';

const within = (times: readonly number[] = [], now: number, delay: number): number[] =>
  times.filter((time) => time > now - paceWindow * delay);

/** Each recent message on a topic doubles the gap before the next, which has all that came up meanwhile. */
function nextMessageAt(lane: keyof RecentMessages, { recent, now, delay }: NotifyingTerms): number {
  const times = within(recent?.[lane], now, delay);
  const last = times.at(-1);
  return last === undefined ? 0 : last + delay * 2 ** Math.min(times.length, mostDoublings);
}
