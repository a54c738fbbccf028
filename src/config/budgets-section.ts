import ms from 'ms';
import type { z } from 'zod';
import type { Budgets } from '../domain/budgets.ts';
import { costCap, count, duration, section } from './values.ts';

const span = duration();

export const budgetsSection: z.ZodType<Budgets> = section({
  turn: span.default(ms('60m')),
  silence: span.default(ms('15m')),
  turns: count(1).default(10),
  rounds: count(0).default(3),
  reruns: count(0).default(2),
  corrections: count(0).default(2),
  retries: count(0).default(3),
  retryDelay: span.default(ms('10s')),
  idle: span.default(ms('30m')),
  steering: span.default(ms('2m')),
  jobs: span.default(ms('30m')),
  jobAnswer: span.default(ms('5s')),
  eval: span.default(ms('2m')),
  evalTries: count(1).default(3),
  ticketCost: costCap.optional(),
  dailyCost: costCap.optional(),
}).transform(({ ticketCost, dailyCost, ...rest }) => ({
  ...rest,
  ticketCost: ticketCost === 'none' ? undefined : (ticketCost ?? 20),
  dailyCost: dailyCost === 'none' ? undefined : (dailyCost ?? 200),
  writtenCaps: [
    ...(typeof ticketCost === 'number' ? (['ticketCost'] as const) : []),
    ...(typeof dailyCost === 'number' ? (['dailyCost'] as const) : []),
  ],
}));
