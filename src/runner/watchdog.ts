import type { Budgets } from '../domain/budgets.ts';
import type { Progress } from './agent/progress.ts';

/** Calls `onOver` when a turn passes one of its budgets. Gives the function that ends the watch. */
export function watchTurn(
  progress: Progress,
  budgets: Pick<Budgets, 'turn' | 'silence'>,
  onOver: (budget: 'turn' | 'silence') => void,
): () => void {
  const turn = setTimeout(() => onOver('turn'), budgets.turn);
  // The update that ends a tool call sets this timer going again.
  const silence = setTimeout(() => {
    if (!progress.inToolCall) onOver('silence');
  }, budgets.silence);
  const alive = (): void => void silence.refresh();
  progress.on('alive', alive);
  return () => {
    progress.off('alive', alive);
    clearTimeout(turn);
    clearTimeout(silence);
  };
}
