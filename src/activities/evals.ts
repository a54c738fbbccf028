import { activityInfo, cancellationSignal } from '@temporalio/activity';
import type { AppContext } from '../app/context.ts';
import { runEval } from '../app/evals/run-eval.ts';
import { type EvalRow, readEval } from '../ledger/evals.ts';
import { readTrigger } from '../ledger/triggers.ts';

/** Evals have a task queue of their own, whose worker sets how many run at once. */
export interface EvalActivities {
  judge(evalId: number): Promise<{ state: EvalRow['state']; decision: string | null }>;
}

export function evalActivities(app: AppContext): EvalActivities {
  return {
    async judge(id) {
      await runEval(app, id, { attempt: activityInfo().attempt, signal: cancellationSignal() });
      const { state, reason, trigger } = await readEval(app.ledger.db, id);
      return {
        state,
        decision: state === 'decided' ? (await readTrigger(app.ledger.db, trigger)).reason : reason,
      };
    },
  };
}
