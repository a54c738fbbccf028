// When a model that is down or limiting is tried again.
import type { ModelFault, PassingFault } from './usage.ts';

/** Times are milliseconds since the epoch. */
export interface Outage {
  readonly since: number;
  /** The provider's latest words. */
  readonly reason: string;
  readonly nextTry: number;
  /** When the provider said to come back, if it did. */
  readonly resetAt: number | null;
}

const minute = 60_000;
const hour = 60 * minute;

/** No provider's limit lasts longer than a week, so a later time is a mistake. */
const furthestReset = 8 * 24 * hour;
/** An operator may buy more before a stated time comes. */
const longestStatedWait = 6 * hour;
const longestBackOff = 2 * minute;

/** How long one try has the model to itself. After that it may have been stopped, or hang, and another follows. */
export const probeTime = 30_000;
/** People are told of an outage once it has lasted this long, or is stated to. */
export const quietTime = 10 * minute;

/** The wait goes by the outage's age, so turns that fail together do not lengthen it. */
export function afterFault(
  outage: Outage | undefined,
  { reason, resetAt: stated = 0 }: PassingFault,
  now: number,
  retryDelay: number,
): Outage {
  const since = outage?.since ?? now;
  const age = now - since;
  const ceiling = Math.min(longestBackOff, Math.max(2 * retryDelay, age / 30));
  const backOff = Math.min(ceiling, Math.max(retryDelay / 5, age));
  const believed = stated - now <= furthestReset ? Math.min(stated, now + longestStatedWait) : 0;
  const reset = Math.ceil(Math.max(believed, outage?.resetAt ?? 0));
  if (reset <= now) return { since, reason, resetAt: null, nextTry: Math.ceil(now + backOff) };
  return { since, reason, resetAt: reset, nextTry: Math.max(reset, Math.ceil(now + retryDelay / 5)) };
}

/** Limits that no wait lifts: OpenAI's words for a request above a whole minute's quota, and Google's for a quota of none. */
export const limitNeverLifts = /request too large for|\blimit: 0,/i;

/** Nothing for a status that blames the request, as for a full context. */
export function faultKindOfStatus(status: number): ModelFault['kind'] | undefined {
  if ([401, 402, 403, 404, 405, 407, 410].includes(status)) return 'lasting';
  return status >= 500 || status === 408 || status === 429 ? 'passing' : undefined;
}

/** A provider that hangs is down too, and the work's own time may run out before the gateway gives up on it. */
export function noAnswerWithin(time: number, budget: 'eval' | 'silence'): PassingFault {
  const reason = `It began no answer within ${time / 1000} s (budgets.${budget}).`;
  return { kind: 'passing', status: 504, reason };
}

/** A provider also answers 500 or 504 to one request that it cannot handle, while it serves all others. */
export function mayBeOwnFault({ status, resetAt }: PassingFault): boolean {
  return resetAt === undefined && (status === 500 || status === 504);
}
