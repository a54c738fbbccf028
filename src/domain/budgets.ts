import type { Cap } from './usage.ts';

/** The numbers that bound a ticket's work. Durations are milliseconds, costs US dollars. */
export interface Budgets {
  /** One turn. */
  readonly turn: number;
  /** A turn without a sign of life. */
  readonly silence: number;
  /** Turns between people's messages. */
  readonly turns: number;
  /** Wakes by CI, by conflicts, by bots and by policy notices, each, between people's messages. */
  readonly rounds: number;
  /** Times that the worker may rerun one commit's failed jobs. */
  readonly reruns: number;
  /** Times that a refused delivery goes back to the worker. */
  readonly corrections: number;
  /** Further tries after a transient failure, and the wait before the first of them. */
  readonly retries: number;
  readonly retryDelay: number;
  /** An idle ticket with no pull request to wait on. */
  readonly idle: number;
  /** A waking message that waits for a running turn. */
  readonly steering: number;
  /** Jobs that a ticket waits for, and how long `job_start` waits before it answers with an id. */
  readonly jobs: number;
  readonly jobAnswer: number;
  /** One try of an Eval, and the number of tries. */
  readonly eval: number;
  readonly evalTries: number;
  /** Absent where the cap is lifted. */
  readonly ticketCost?: number;
  readonly dailyCost?: number;
  /** The caps that the operator wrote. Unlike a default, such a cap must be able to count the work. */
  readonly writtenCaps: readonly Cap[];
}

/** A written cap that covers this role's requests, if there is one. The router's count only towards the day. */
export function writtenCapOver(role: 'agent' | 'router', { writtenCaps }: Budgets): Cap | undefined {
  return writtenCaps.find((cap) => role === 'agent' || cap === 'dailyCost');
}

/** The `once` of the daily cap's notice. A cap that was raised and is reached again is news again. */
export const dailyCapNews = (until: number, limit: number): string => `dailyCap/${until}/${limit}`;
