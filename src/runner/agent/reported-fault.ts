import ms from 'ms';
import { z } from 'zod';
import { faultKindOfStatus, limitNeverLifts } from '../../domain/outage.ts';
import type { ModelFault } from '../../domain/usage.ts';

// Tells from an agent's error whether its model's provider failed, and how. The gateway sees that for itself.

/** What Claude's and Codex's adapters put beside an error's words. */
const errorData = z.object({ errorKind: z.string().optional(), codexErrorInfo: z.string().optional() });

/** The HTTP status that each of their kinds stands for. */
const statusOfKind = new Map([
  ['authentication_failed', 401],
  ['unauthorized', 401],
  ['billing_error', 402],
  ['account_on_hold', 402],
  ['oauth_org_not_allowed', 403],
  ['verification_required', 403],
  ['model_not_found', 404],
  ['rate_limit', 429],
  ['rateLimitExceeded', 429],
  ['usageLimitExceeded', 429],
  ['server_error', 500],
  ['internalServerError', 500],
  ['serverOverloaded', 503],
  ['overloaded', 529],
]);

/** A number counts as a status only where it is named as one, or opens the message. */
const statedStatus =
  /(?:^|status(?: ?code)?|http|error(?: code)?|returned|answered)["':= (]{0,4}([45]\d\d)\b/i;

/** OpenCode passes on only the provider's words. The first that fit decide. Status 0 is no whole answer at all. */
const statusOfWords: readonly (readonly [RegExp, number])[] = [
  [
    /rate.?limit|too many requests|resource.{0,10}exhausted|hit your.{0,20} limit|usage limit|retry in \d/i,
    429,
  ],
  [/(invalid|incorrect).{0,10}key|key.{0,12}(invalid|not valid)|authenticat|unauthorized/i, 401],
  [/model.{0,80}(not found|not exist|decommissioned|retired)|unknown model/i, 404],
  [/overloaded|high demand|at capacity|(service|temporarily) unavailable|\b(503|529)\b/i, 503],
  [/bad gateway|provider returned error|\b502\b/i, 502],
  [/server.?error/i, 500],
  [/time.?out|timed out/i, 504],
  [/\bterminated\b|network error|fetch failed|socket|to connect|connection (error|reset|refused|closed)/i, 0],
  [/stream disconnected|\bE(AI_AGAIN|CONN[A-Z]+|HOSTUNREACH|NETUNREACH|NOTFOUND|PIPE)\b/, 0],
];

const emptyAccount = /insufficient.(quota|balance|funds|credits)|credit balance/i;
/** OpenAI says this of an empty account. Google says it of a rate limit, and then names that or a time to retry. */
const quotaExceeded = /exceeded your current quota|quota exceeded/i;
const quotaResets = /rate.?limit|retry in \d|resource.{0,10}exhausted|per.?(minute|day)/i;

const judgedLength = 4000;

/** Goes by the status, then the kind, then the words. Nothing if the provider is not shown to be at fault. */
export function reportedFault(reason: string, data: unknown, now: number): ModelFault | undefined {
  const words = reason.slice(0, judgedLength);
  const { errorKind, codexErrorInfo } = errorData.safeParse(data).data ?? {};
  if (limitNeverLifts.test(words)) return { kind: 'lasting', reason };
  // An empty account gets a 400 from some providers, and a 429 from others.
  if (emptyAccount.test(words) || (quotaExceeded.test(words) && !quotaResets.test(words)))
    return { kind: 'lasting', reason };
  const status =
    Number(statedStatus.exec(words)?.[1]) ||
    (statusOfKind.get(errorKind ?? codexErrorInfo ?? '') ??
      statusOfWords.find(([sign]) => sign.test(words))?.[1]);
  if (status === undefined) return undefined;
  const kind = status === 0 ? 'passing' : faultKindOfStatus(status);
  if (kind !== 'passing') return kind && { kind, reason };
  const resetAt = resetInWords(words, now);
  return { kind, reason, ...(status > 0 && { status }), ...(resetAt && { resetAt }) };
}

const wait = /(?:try again|retry) (?:in|after) ((?:\d{1,9}(?:\.\d{1,9})? ?[a-z]{1,12} ?){1,4})/i;
const clockTime = /try again at (?:([a-z]{3} \d\d?)[a-z]{2}(, \d{4}) )?(\d\d?:\d\d [AP]M)/i;

const isDuration = (written: string): written is ms.StringValue =>
  /^[\d.]+ ?(ms|[smhd]|(second|minute|hour|day)s?)$/.test(written);

/** When a limit's words say to come back: after `7m12.5s` or `2 hours 5 minutes`, or at Codex's `3:37 PM`. */
function resetInWords(words: string, now: number): number | undefined {
  const parts = wait.exec(words)?.[1]?.match(/[\d.]+ ?[a-z]+/g) ?? [];
  const durations = [...parts].filter(isDuration);
  if (durations.length > 0) return durations.reduce((at, part) => at + ms(part), now);

  // Codex gives this machine's time, to the minute, and the date only if it is not today's.
  const [, day = new Date(now).toDateString(), year = '', time] = clockTime.exec(words) ?? [];
  return (time && Date.parse(`${day}${year} ${time}`)) || undefined;
}
