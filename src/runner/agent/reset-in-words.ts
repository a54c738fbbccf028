import ms from 'ms';

const wait = /(?:try again|retry) (?:in|after) ((?:\d{1,9}(?:\.\d{1,9})? ?[a-z]{1,12} ?){1,4})/i;
const clockTime = /try again at (?:([a-z]{3} \d\d?)[a-z]{2}(, \d{4}) )?(\d\d?:\d\d [AP]M)/i;

const isDuration = (written: string): written is ms.StringValue =>
  /^[\d.]+ ?(ms|[smhd]|(second|minute|hour|day)s?)$/.test(written);

/** When a limit's words say to come back: after `7m12.5s` or `2 hours 5 minutes`, or at Codex's `3:37 PM`. */
export function resetInWords(words: string, now: number): number | undefined {
  const parts = wait.exec(words)?.[1]?.match(/[\d.]+ ?[a-z]+/g) ?? [];
  const durations = [...parts].filter(isDuration);
  if (durations.length > 0) return durations.reduce((at, part) => at + ms(part), now);

  // Codex gives this machine's time, to the minute, and the date only if it is not today's.
  const [, day = new Date(now).toDateString(), year = '', time] = clockTime.exec(words) ?? [];
  return (time && Date.parse(`${day}${year} ${time}`)) || undefined;
}
