import type { TurnEnding } from '../domain/turn.ts';

/** The transcript's last line, for an ending that needs one. */
export function describeEnding(ending: TurnEnding): string | undefined {
  switch (ending.kind) {
    case 'finished':
    case 'refused':
    case 'unprepared':
      return undefined;
    case 'cutShort':
      return 'The turn was cut short, so that a waiting message can be read.';
    case 'interrupted':
      return 'The turn was interrupted.';
    case 'overBudget':
      return ending.budget === 'turn'
        ? 'The turn ran out of time.'
        : 'The agent gave no sign of life for too long.';
    case 'failed':
      return `The turn failed: ${ending.reason}`;
  }
}
