import type { FC } from 'hono/jsx';

export interface PlotSeries {
  readonly name: string;
  readonly tone: 'green' | 'blue' | 'violet' | 'amber' | 'red';
  /** Drawn in outline, so that two series differ by more than colour. */
  readonly isHollow?: boolean;
  /** One for each step. Null where nothing was measured. */
  readonly values: readonly (number | null)[];
}

interface PlotProps {
  readonly title: string;
  readonly steps: readonly string[];
  /** They are stacked. */
  readonly series: readonly PlotSeries[];
  readonly inWords: (value: number) => string;
}

/** In pixels. Across, all is in percent, so the plot takes any width and its text keeps its size. */
const [top, floor, height] = [20, 120, 140];

const percent = (share: number): string => `${(100 * share).toFixed(2)}%`;

/** Bars over time. The page must give the same values in a table. */
export const Plot: FC<PlotProps> = ({ title, steps, series, inWords }) => {
  const sums = steps.map((_, step) => series.reduce((sum, { values }) => sum + (values[step] ?? 0), 0));
  const highest = Math.max(...sums);
  const peak =
    highest > 0 ? `The highest is ${inWords(highest)}, at ${steps[sums.indexOf(highest)]}.` : 'None.';
  const scaled = (value: number): number => (value / (highest || 1)) * (floor - top);
  const bars = steps.flatMap((name, step) => {
    let base = floor;
    return series.map(({ name: kind, tone, isHollow, values }) => {
      const value = values[step] ?? 0;
      if (value === 0) return null;
      const size = Math.max(1.5, scaled(value));
      base -= size;
      return (
        <rect
          class={isHollow ? `${tone} hollow` : tone}
          x={percent((step + 0.15) / steps.length)}
          width={percent(0.7 / steps.length)}
          y={base.toFixed(1)}
          height={size.toFixed(1)}
        >
          <title>{`${name}: ${inWords(value)}${series.length > 1 ? ` ${kind}` : ''}`}</title>
        </rect>
      );
    });
  });
  return (
    <figure class="plot card">
      <figcaption>
        <strong>{title}</strong>
        {series.length > 1 &&
          series.map(({ name, tone, isHollow }) => (
            <span class={`key ${tone} ${isHollow ? 'hollow' : ''}`}>{name}</span>
          ))}
      </figcaption>
      <svg role="img" aria-label={`${title}. ${peak}`} width="100%" height={height}>
        <text y={top - 6}>{highest > 0 ? inWords(highest) : 'None'}</text>
        {[top, (top + floor) / 2, floor].map((y) => (
          <line class={y === floor ? 'floor' : undefined} x2="100%" y1={y} y2={y} />
        ))}
        {bars}
        <text y={height - 4}>{steps[0]}</text>
        <text x="100%" y={height - 4} text-anchor="end">
          {steps.length > 1 ? steps.at(-1) : ''}
        </text>
      </svg>
    </figure>
  );
};
