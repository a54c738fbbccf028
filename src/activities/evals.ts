import { Context } from '@temporalio/activity';
import type { AppContext } from '../app/context.ts';
import { runEval } from '../app/evals/run-eval.ts';
import { FairLimit } from '../app/scheduling/fair-limit.ts';
import { type EvalRow, readEval } from '../ledger/evals.ts';
import { readTrigger } from '../ledger/triggers.ts';
import { listeningClosely } from './interceptor.ts';

export const evalsAtOnce = 4;

/** Evals have a task queue of their own. It is first come, first served, so repositories take their turns here. */
export interface EvalActivities {
  judge(evalId: number): Promise<{ state: EvalRow['state']; decision: string | null }>;
}

export function evalActivities(app: AppContext): EvalActivities {
  const limit = new FairLimit(evalsAtOnce);
  return {
    async judge(id) {
      const context = Context.current();
      const attempt = { attempt: context.info.attempt, signal: context.cancellationSignal };
      const { repository } = await readEval(app.ledger.db, id);
      await limit.run(repository ?? '', attempt.signal, () =>
        listeningClosely(context, () => runEval(app, id, attempt)),
      );
      const { state, reason, trigger } = await readEval(app.ledger.db, id);
      return {
        state,
        decision: state === 'decided' ? (await readTrigger(app.ledger.db, trigger)).reason : reason,
      };
    },
  };
}
