import { GitHubError } from './github-error.ts';

export type AnswerHeaders = Readonly<Record<string, string | number | undefined>>;

const minute = 60_000;

/** Keeps every request back while GitHub has asked for quiet, since carrying on can get an account banned. */
export class RateLimit {
  #until = 0;
  #strikes = 0;

  check(): void {
    if (performance.now() < this.#until) throw this.#error();
  }

  /** Reads go on working under a limit on writes, so only a write shows that it has lifted. */
  passed(): void {
    this.#strikes = 0;
  }

  /** Starts the wait that an answer asks for. */
  hit(headers: AnswerHeaders): GitHubError {
    const wait = statedWait(headers) ?? Math.min(minute * 2 ** this.#strikes++, 15 * minute);
    this.#until = Math.max(this.#until, performance.now() + wait);
    return this.#error();
  }

  #error(): GitHubError {
    const wait = Math.max(1, Math.ceil(this.#until - performance.now()));
    const message = `GitHub's rate limit is in force for another ${Math.ceil(wait / 1000)} s`;
    return new GitHubError(message, { kind: 'rateLimited', wait });
  }
}

export function asksToWait(status: number, headers: AnswerHeaders, message: string): boolean {
  if (status === 422) return /submitted too quickly/i.test(message);
  if (status === 403) return statedWait(headers) !== undefined || /rate limit|abuse/i.test(message);
  return status === 429;
}

function statedWait(headers: AnswerHeaders): number | undefined {
  const retryAfter = Number(headers['retry-after']) * 1000;
  if (retryAfter >= 0) return retryAfter;
  if (headers['x-ratelimit-remaining'] !== '0') return undefined;
  const untilReset = Number(headers['x-ratelimit-reset']) * 1000 - Date.parse(String(headers.date));
  return Number.isNaN(untilReset) ? minute : Math.max(untilReset, 1000);
}
