import type { CommandResult, PassedLimit } from './turn.ts';

/** Something that the host has to tell the worker at its next turn. */
export type Note =
  | { readonly kind: 'start' }
  | { readonly kind: 'extended'; readonly isFiring?: boolean }
  | { readonly kind: 'interrupted' }
  | { readonly kind: 'cutShort' }
  | ({ readonly kind: 'overLimit' } & PassedLimit)
  | { readonly kind: 'reportMissing' }
  | { readonly kind: 'planMissing' }
  | { readonly kind: 'planApproved'; readonly by: string; readonly text: string }
  | { readonly kind: 'retry'; readonly by: string; readonly text: string }
  | { readonly kind: 'policy'; readonly changes: readonly string[]; readonly wakes: boolean }
  | { readonly kind: 'newBranch'; readonly previous: string }
  | {
      readonly kind: 'undelivered';
      readonly because: 'unread' | 'diverged' | 'rewritten' | 'behind' | 'closed' | 'lost';
    }
  | { readonly kind: 'breach'; readonly breaches: readonly string[] }
  | { readonly kind: 'unfit'; readonly faults: readonly string[] }
  | {
      readonly kind: 'checkFailed';
      readonly command: string;
      readonly output: string;
      readonly withBase?: boolean;
    }
  | {
      readonly kind: 'jobEnded';
      readonly job: string;
      readonly command: string;
      readonly result: CommandResult;
    }
  | { readonly kind: 'jobsKilled'; readonly because: 'overdue' | 'restart' };

export function noteWakes(note: Note): boolean {
  return note.kind === 'policy' ? note.wakes : note.kind !== 'newBranch';
}
