import { activityInfo, cancellationSignal } from '@temporalio/activity';
import type { RepositoryContext } from '../app/context.ts';
import { runEval } from '../app/evals/run-eval.ts';

/** Evals have a task queue of their own, whose worker sets how many run at once. */
export interface EvalActivities {
  judge(evalId: number): Promise<void>;
}

export function evalActivities(app: RepositoryContext): EvalActivities {
  return {
    judge: (id) => runEval(app, id, { attempt: activityInfo().attempt, signal: cancellationSignal() }),
  };
}
