import bytes from 'bytes';
import { z } from 'zod';
import type { ResourceLimits } from '../runner/sandbox/limits/limits.ts';
import { parsed, scalarAsText, section } from './values.ts';

/** At most two decimals, since much of the world writes a thousand as 1.000. */
const SIZE = /^(\d+(?:\.\d\d?)?) *([mgt])i?b?$/i;

function readSize(written: string): number | undefined {
  const [, amount, unit] = SIZE.exec(written) ?? [];
  return amount === undefined ? undefined : (bytes.parse(`${amount}${unit}b`) ?? undefined);
}

/** The kernel takes no limit above 2 ** 22. */
function readCount(written: string): number | undefined {
  return /^\d+$/.test(written) && Number(written) <= 2 ** 22 ? Number(written) : undefined;
}

/** Below `least` no agent could start, so such a value is a slip. */
function limit(
  expected: string,
  read: (written: string) => number | undefined,
  { least, usual }: { least: string; usual: string },
): z.ZodType<number> {
  const amount = parsed(`${expected}, such as ${usual}, or none for no limit`, (written) =>
    written.toLowerCase() === 'none' ? Infinity : read(written),
  ).refine((value) => value >= (read(least) ?? 0), `must be at least ${least}, or none for no limit.`);
  return z.preprocess((input) => input ?? usual, scalarAsText(amount));
}

export const limitsSection: z.ZodType<ResourceLimits> = section({
  memory: limit('a size with its unit', readSize, { least: '128MB', usual: '8GB' }),
  processes: limit('a whole number', readCount, { least: '64', usual: '2048' }),
  disk: limit('a size with its unit', readSize, { least: '10MB', usual: '20GB' }),
});
