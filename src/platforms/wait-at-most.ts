import { setTimeout as sleep } from 'node:timers/promises';

/** For how many milliseconds an account's poll waits for its slowest part. That part then goes on by itself. */
export const usualWaitMs = 5000;

/** For a survey or a listing, whose answer the next poll can take just as well. */
export function surveyWaitMs(pollInterval: number): number {
  return Math.min(usualWaitMs, Math.max(500, pollInterval));
}

export async function waitAtMost(milliseconds: number, work: Promise<unknown>): Promise<void> {
  const waiting = new AbortController();
  const timeUp = (): Promise<void> => sleep(milliseconds, undefined, waiting).catch(() => undefined);
  try {
    await Promise.race([work, ...(Number.isFinite(milliseconds) ? [timeUp()] : [])]);
  } finally {
    waiting.abort();
  }
}
