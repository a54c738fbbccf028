import type { Finding } from './findings.ts';

/** Over several parts, counts add up, `most` is the greatest, `times` are pooled, and words are listed. */
export type Figure = number | string | { most: number } | { times: readonly number[] };
export type Figures = Record<string, Figure>;

export interface Report {
  readonly figures: Figures;
  readonly findings: readonly Finding[];
}

export const seconds = (milliseconds: number) => `${(milliseconds / 1000).toFixed(1)} s`;

/** What the campaign did, and when. */
export const notes: { at: number; text: string }[] = [];

export function note(text: string, { quietly = false } = {}) {
  notes.push({ at: Date.now(), text });
  if (!quietly) console.error(`${seconds(performance.now())}  ${text}`);
}

export function totalOf(reports: readonly Report[]): Report {
  const figures = reports.flatMap((report) => Object.entries(report.figures));
  const totals = figures.map(([name]) => [
    name,
    added(figures.flatMap(([other, figure]) => (other === name ? [figure] : []))),
  ]);
  return { figures: Object.fromEntries(totals), findings: reports.flatMap(({ findings }) => findings) };
}

function added(figures: Figure[]): Figure {
  const [first] = figures;
  if (typeof first === 'string') return [...new Set(figures)].join(', ');
  if (typeof first === 'number') return figures.reduce((sum, count) => sum + count);
  if ('most' in first) return { most: Math.max(...figures.map(({ most }) => most)) };
  return { times: figures.flatMap(({ times }) => times) };
}

function shown(figure: Figure) {
  if (typeof figure !== 'object') return figure;
  if ('most' in figure) return figure.most;
  const times = figure.times.toSorted((a, b) => a - b);
  if (times.length < 2) return times.map(seconds).join() || 'none';
  return `median ${seconds(times[times.length >> 1])}, longest ${seconds(times.at(-1))}, of ${times.length}`;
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
  for (const [name, value] of rows) console.log(`${name.padEnd(width)}  ${shown(value)}`);
  for (const { kind, what } of findings) console.log(`\n${kind.toUpperCase()}: ${what}`);
}
