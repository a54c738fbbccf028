import { Refusal } from '../app/queries/refusal.ts';
import type { Flags } from './commands/options.ts';

export interface BatchFlags extends Flags {
  readonly yes?: boolean;
  readonly budget?: number;
}

/** For a command that turns out to be about one ticket, which would otherwise run with no such limit. */
export function refuseBudget({ budget }: BatchFlags): void {
  if (budget !== undefined)
    throw new Refusal('invalid', '--budget is for a batch. A single ticket has `budgets.ticketCost`.');
}
