import { fenced } from '../domain/markdown.ts';
import { visibleCode } from '../intake/visible-text.ts';
import type { PullState } from './facts.ts';
import { bullets, literal, output, paragraphs, phrase, stretch } from './markup.ts';

const checksShown = 40;
const logsShown = 5;
const logLimit = 2000;

/** What follows a pull request's posts in the `read` tool's answer: CI, then the diff, in parts of this size. */
export function pullStateParts({ head, ci, diff }: PullState, size: number): string[] {
  const at = `at commit ${literal(head)}`;
  return [ciText(ci, at), ...diffParts(diff, at, size)];
}

function ciText(ci: PullState['ci'], at: string): string {
  if ('unread' in ci) return `CI ${at} is not shown: ${phrase(ci.unread)}`;
  const { checks, failures } = ci;
  if (checks.length === 0) return `CI has reported nothing ${at}.`;
  const passedLast = checks.toSorted((a, b) => Number(a.state === 'passed') - Number(b.state === 'passed'));
  return paragraphs(
    `CI ${at}:`,
    bullets(
      ...passedLast.slice(0, checksShown).map(({ name, state }) => `${phrase(name, 100)}: ${state}`),
      checks.length > checksShown ? `[${checks.length - checksShown} more left out]` : '',
    ),
    ...failures
      .filter(({ log }) => log !== '')
      .slice(0, logsShown)
      .map(({ name, log }) => `The end of what ${phrase(name, 100)} said:\n${output(log, logLimit)}`),
  );
}

function diffParts(diff: PullState['diff'], at: string, size: number): string[] {
  if ('unread' in diff) return [`The diff is not shown: ${phrase(diff.unread)}`];
  // A cut may have split the last character.
  const text = visibleCode(stretch(diff.text, 0, diff.text.length - Number(diff.isCut)));
  const parts = Array.from({ length: Math.ceil(text.length / size) }, (_, index) => {
    const part = stretch(text, index * size, (index + 1) * size);
    return `The diff ${at}${index > 0 ? ', continued' : ''}:\n${fenced(part)}`;
  });
  if (diff.isCut) return [...parts, '[The rest of the diff is left out, since it is too large.]'];
  return parts.length > 0 ? parts : ['The diff is empty.'];
}
