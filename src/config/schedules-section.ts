import { z } from 'zod';
import { messageOf } from '../domain/message-of.ts';
import { isPattern } from '../domain/repository.ts';
import type { Schedule } from '../domain/schedule.ts';
import { cronFields, nextTime, shortestGap } from './cron.ts';
import { parseSelector } from './overrides.ts';
import { soleRepository } from './repository.ts';
import type { Settings } from './settings.ts';
import { list, parsed, quoted, refuse, scalarAsText, section, text } from './values.ts';

const leastMinutesApart = 5;
const mostSchedules = 200;
const longestInstruction = 8000;

const example = 'five fields (minute, hour, day, month, weekday), such as "0 9 * * MON"';
const nickname = /^@(yearly|annually|monthly|weekly|daily|midnight|hourly)$/;
const longNames =
  /\b(?:SUN|MON|TUES|WEDNES|THURS|FRI|SATUR)DAY\b|\b(?:JANUARY|FEBRUARY|MARCH|APRIL|JUNE|JULY|AUGUST|SEPTEMBER|OCTOBER|NOVEMBER|DECEMBER)\b/g;
const names = /SUN|MON|TUE|WED|THU|FRI|SAT|JAN|FEB|MAR|APR|MAY|JUN|JUL|AUG|SEP|OCT|NOV|DEC/g;

function tidied(written: string): string {
  if (written.startsWith('@')) return written.toLowerCase();
  const line = written.toUpperCase().split(/\s+/).join(' ');
  return line.replace(longNames, (name) => name.slice(0, 3)).replaceAll('?', '*');
}

function cronFault(line: string): string | undefined {
  if (/^(CRON_)?TZ=/.test(line)) return 'Give the time zone as `timezone`, beside it.';
  if (line.length > 400 || (!nickname.test(line) && line.split(' ').length !== 5)) return `Give ${example}.`;
  // The library knows L, W and #, and Temporal does not.
  if (!nickname.test(line) && /[^\d *,/-]/.test(line.replace(names, '')))
    return 'A field holds numbers, or names such as MON and JAN, with * , - and / between them.';
  try {
    cronFields(line);
  } catch (error) {
    return `${messageOf(error).replace(/^CronPattern: |\.$/g, '')}. Give ${example}.`;
  }
  if (nextTime({ cron: line, timezone: 'UTC' }, Date.now()) === undefined)
    return 'It never fires, since no such day exists.';
  if (shortestGap(line) < leastMinutesApart)
    return `It fires too often: runs must be at least ${leastMinutesApart} minutes apart.`;
  return undefined;
}

const cron = scalarAsText(
  text(example).transform((written, context) => {
    const line = tidied(written);
    const fault = cronFault(line);
    return fault ? refuse(context, `cannot be ${quoted(written)}. ${fault}`) : line;
  }),
);

/** An abbreviation is refused, since BST is London's to some and Dhaka's to Node, and EST knows no summer. */
function zoneNamed(written: string): string | undefined {
  try {
    const { timeZone } = new Intl.DateTimeFormat('en', { timeZone: written }).resolvedOptions();
    if (timeZone !== 'UTC' && !written.includes('/')) return undefined;
    // Node gives some zones their former names, such as Asia/Calcutta, which a server may no longer know.
    return timeZone.toLowerCase() !== written.toLowerCase() && /^[A-Z].*\/[A-Z]/.test(written)
      ? written
      : timeZone;
  } catch {
    return undefined;
  }
}

const schedule = section({
  id: scalarAsText(
    parsed('up to 60 letters, digits, hyphens and underscores', (written) =>
      /^[a-z\d][\w-]{0,59}$/i.test(written) ? written.toLowerCase() : undefined,
    ),
  ),
  cron,
  timezone: parsed("a time zone's name, such as Europe/Berlin or UTC", zoneNamed).default('UTC'),
  repository: text('the repository as OWNER/NAME').optional(),
  instruction: text('what each run is to do').max(
    longestInstruction,
    `is longer than ${longestInstruction} characters. Shorten it, or point to a file in the repository.`,
  ),
});

export const schedulesSection = z
  .preprocess(
    (input, context) =>
      Array.isArray(input) && input.length > mostSchedules
        ? refuse(context, `has ${input.length} entries. The limit is ${mostSchedules}.`)
        : input,
    list(schedule),
  )
  .default([]);

/** Gives each schedule its repository, which must be one that the file serves. */
export function resolveSchedules(
  written: z.output<typeof schedulesSection>,
  forges: Pick<Settings, 'github' | 'gitea'>,
  context: z.RefinementCtx,
): Schedule[] {
  const listed = { github: forges.github?.repositories, gitea: forges.gitea?.repositories };
  return written.map(({ repository = soleRepository(forges), ...rest }, index) => {
    const bad = (key: string, message: string): never => refuse(context, message, ['schedules', index, key]);
    if (written.findIndex(({ id }) => id === rest.id) < index)
      return bad('id', `is ${quoted(rest.id)} a second time. Give each schedule its own.`);
    if (repository === undefined) return bad('repository', 'is missing. Give the repository as OWNER/NAME.');
    if (isPattern(repository))
      return bad('repository', 'cannot be a pattern. Write a schedule for each repository.');
    const selector = parseSelector(repository, listed);
    if ('fault' in selector) return bad('repository', `is ${quoted(repository)}, which ${selector.fault}`);
    return { ...rest, repository: { forge: selector.forge, name: selector.pattern } };
  });
}
