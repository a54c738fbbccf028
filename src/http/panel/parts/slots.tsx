import type { FC } from 'hono/jsx';
import { type RunnerView, slotsInWords, type SlotUse } from '../../../app/queries/index.ts';
import { Meter } from './blocks.tsx';

export const Slots: FC<SlotUse['slots']> = ({ held, max }) => (
  <Meter value={held} max={max ?? held}>
    {slotsInWords({ held, max })}
  </Meter>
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
