import type { IncomingHttpHeaders } from 'node:http';
import { asFields, asItems, type JsonObject, asText } from './json.ts';

const units: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

/** When a provider that turned a request down said to come back, if it did. */
export function resetTime(
  { status, headers, error }: { status: number; headers: IncomingHttpHeaders; error: JsonObject },
  now: number,
): number | undefined {
  const milliseconds = asText(headers['retry-after-ms']);
  const retryDelay = asItems(error.details).flatMap((detail) => asText(asFields(detail).retryDelay) ?? []);
  const stated = [milliseconds && `${milliseconds}ms`, headers['retry-after'], ...retryDelay];
  const [first] = stated.flatMap((written) => parseResetTime(written, now) ?? []);
  return first ?? (status === 429 ? limitReset(headers, now) : undefined);
}

/** Each limit has a header for its reset and one for what remains. Those that are used up must all reset. */
function limitReset(headers: IncomingHttpHeaders, now: number): number | undefined {
  const limits = Object.keys(headers).flatMap((name) => {
    const at = /ratelimit.*-reset/.test(name) ? parseResetTime(asText(headers[name]), now) : undefined;
    return at === undefined ? [] : [{ at, isUsedUp: headers[name.replace('reset', 'remaining')] === '0' }];
  });
  const usedUp = limits.filter(({ isUsedUp }) => isUsedUp);
  if (usedUp.length > 0) return Math.max(...usedUp.map(({ at }) => at));
  return limits.length > 0 ? Math.min(...limits.map(({ at }) => at)) : undefined;
}

/** Reads seconds from now, a Unix time in seconds or milliseconds, a duration such as `6m0s`, or a date. */
function parseResetTime(written: string | undefined, now: number): number | undefined {
  if (!written || written.length > 40) return undefined;
  if (/^\d+(\.\d+)?$/.test(written)) {
    const number = Number(written);
    if (number > 1e14) return undefined;
    return Math.ceil(number > 1e12 ? number : number * 1000 + (number > 1e9 ? 0 : now));
  }
  if (/^(\d{1,9}(\.\d+)?(ms|s|m|h))+$/.test(written)) {
    const parts = [...written.matchAll(/([\d.]+)(ms|s|m|h)/g)];
    return Math.ceil(
      parts.reduce((at, [, amount, unit = '']) => at + Number(amount) * (units[unit] ?? 0), now),
    );
  }
  return (/\d:\d\d/.test(written) && Date.parse(written)) || undefined;
}
