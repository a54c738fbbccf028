import type { FC } from 'hono/jsx';
import { type RunnerView, slotsInWords, type SlotUse } from '../../../app/queries/index.ts';

export const Slots: FC<SlotUse['slots']> = ({ held, max }) => (
  <span class="slots">
    <progress value={held} max={max ?? held} aria-hidden="true"></progress>
    {slotsInWords({ held, max })}
  </span>
);

export const Runners: FC<{ runners: RunnerView[] }> = ({ runners }) => (
  <ul class="runners" aria-label="Runners">
    {runners.map((runner) => (
      <li>
        <strong>{runner.name}</strong> {runner.present ? slotsInWords(runner) : 'away'}
      </li>
    ))}
  </ul>
);
