import { expandAlternatives } from './globs.ts';
import type { Policy } from './policy.ts';

const labelsNamed = 60;

const folded = (name: string): string => name.normalize().toLowerCase();

export const sameLabel = (one: string, other: string): boolean => folded(one) === folded(other);

/** A label is no path: `*` stands for any text, slashes included, and `bug` does not cover `bug/minor`. */
export function fitsLabel(pattern: string, label: string): boolean {
  const name = folded(label);
  return (expandAlternatives(folded(pattern)) ?? []).some((glob) => {
    const [first = '', ...rest] = glob.split('*');
    const last = rest.pop();
    if (last === undefined) return name === first;
    let end = first.length;
    for (const piece of rest) {
      const at = name.indexOf(piece, end);
      if (at < 0) return false;
      end = at + piece.length;
    }
    return name.startsWith(first) && name.slice(end).endsWith(last);
  });
}

/** Of a repository's labels, those that a model may set. The one that addresses Steward is never among them. */
export function settableLabels(
  { labels: patterns = [] }: Pick<Policy, 'labels'>,
  existing: readonly string[],
  triggerLabel: string,
): string[] {
  const listed = patterns.filter((pattern) => !pattern.startsWith('!'));
  const excepted = patterns.filter((pattern) => pattern.startsWith('!')).map((pattern) => pattern.slice(1));
  return existing.filter((label) => {
    const fits = (pattern: string): boolean => fitsLabel(pattern, label);
    return listed.some(fits) && !excepted.some(fits) && !sameLabel(label, triggerLabel);
  });
}

/** The wanted labels as the repository spells them, or why none is set. */
export function chooseLabels(
  wanted: readonly string[],
  settable: readonly string[],
): { labels: string[] } | { refusal: string } {
  const barred = wanted.filter((name) => !settable.some((label) => sameLabel(label, name)));
  if (barred.length === 0)
    return { labels: settable.filter((label) => wanted.some((name) => sameLabel(label, name))) };
  const quote = (names: readonly string[]): string => JSON.stringify(names.slice(0, labelsNamed));
  const others =
    settable.length > 0 ? `You may set only: ${quote(settable)}.` : 'The policy lets you set no label here.';
  return { refusal: `No label was set, since ${quote(barred)} cannot be. ${others}` };
}
