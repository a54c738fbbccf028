import type { Finding } from './findings.ts';

export interface Report {
  readonly figures: Record<string, string | number>;
  readonly findings: readonly Finding[];
}

export const seconds = (milliseconds: number) => `${(milliseconds / 1000).toFixed(1)} s`;

/** What the campaign did, and when. */
export const notes: { at: number; text: string }[] = [];

export function note(text: string, { quietly = false } = {}) {
  notes.push({ at: Date.now(), text });
  if (!quietly) console.error(`${seconds(performance.now())}  ${text}`);
}

export function print({ figures, findings }: Report) {
  const count = (kind: Finding['kind']) => findings.filter((finding) => finding.kind === kind).length;
  const rows = Object.entries({
    ...figures,
    Lost: count('lost'),
    Duplicated: count('duplicated'),
    'Out of order': count('out of order'),
    'Other failures': count('broken'),
  });
  const width = Math.max(...rows.map(([name]) => name.length));
  for (const [name, value] of rows) console.log(`${name.padEnd(width)}  ${value}`);
  for (const { kind, what } of findings) console.log(`\n${kind.toUpperCase()}: ${what}`);
}
