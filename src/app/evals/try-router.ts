import type { Strength } from '../../domain/mandate.ts';
import { messageOf } from '../../domain/message-of.ts';
import * as words from '../../domain/reply-templates.ts';
import { EmptyRepository } from '../../git/errors.ts';
import { type EvalRow, readEval, updateEval } from '../../ledger/evals.ts';
import { newestPrompts } from '../../ledger/prompts.ts';
import { addReply } from '../../ledger/receipts.ts';
import type { Tx } from '../../ledger/transaction.ts';
import type { TriggerRow } from '../../ledger/triggers.ts';
import type { Proposal } from '../../policy/decision.ts';
import type { Overrides, RouterFacts } from '../../prompts/facts.ts';
import type { ToolAnswer, ToolCall } from '../../runner/control-api.ts';
import type { EvalRequest } from '../../runner/router.ts';
import { routerTools } from '../../runner/tool-schemas.ts';
import type { AppContext } from '../context.ts';
import { mayPass } from '../failures.ts';
import { redacted } from '../redact.ts';
import { admitEval, EvalMeter } from '../scheduling/eval-meter.ts';
import { replyAddress } from '../triage/run-command.ts';

export const notYours = 'This message is no longer yours to decide. End your turn.';

export interface RouterSubject {
  readonly eval: EvalRow;
  readonly row: TriggerRow;
  readonly strength: Strength;
  readonly facts?: Pick<RouterFacts, 'memories'>;
}

export interface RouterTry {
  readonly parts: Overrides;
  readonly signal: AbortSignal;
  /** A router that cannot see the code would only guess, so this ends the try. */
  readonly fetchFailed: (error: unknown) => never;
}

export interface RouterQuestion extends Pick<EvalRequest, 'prompt' | 'pictures' | 'code'> {
  /** Gives the refusal, if there is one. */
  decide(proposal: Proposal): Promise<string | undefined>;
  /** Any other tool. */
  look(call: ToolCall): Promise<ToolAnswer>;
}

/** Puts one question to the router, within `budget` milliseconds. Throws while another try is owed. */
export async function tryRouter(
  app: AppContext,
  subject: RouterSubject,
  { budget, cancelled }: { readonly budget: number; readonly cancelled: AbortSignal },
  questionFor: (attempt: RouterTry) => RouterQuestion,
): Promise<void> {
  const { ledger, router, redact } = app;
  const { revision, parts } = await newestPrompts(ledger.db);
  const isAdmitted = await ledger.transact(async (tx) => {
    if (!(await admitEval(tx, subject.eval.id))) return false;
    const memories = subject.facts?.memories?.map(({ id }) => id).join(' ') || null;
    await updateEval(tx, subject.eval.id, {
      prompt_revision: revision,
      memories,
      strength: subject.strength,
    });
    return true;
  });
  if (!isAdmitted) return;

  const meter = new EvalMeter(app, subject.eval);
  const timeUp = AbortSignal.timeout(budget);
  const unfetched = new AbortController();
  const unrecorded = new AbortController();
  const signal = AbortSignal.any([cancelled, timeUp, meter.signal, unfetched.signal, unrecorded.signal]);
  function fetchFailed(error: unknown): never {
    unfetched.abort(error);
    throw error;
  }

  try {
    const question = questionFor({ parts, signal, fetchFailed });
    const request = evalRequest(question, { meter, redact, onCall: () => meter.answered() });
    // Told that its decision failed, a router would make another, and `ignore` is the one that needs no look at the thread.
    async function callTool(call: ToolCall): Promise<ToolAnswer> {
      unrecorded.signal.throwIfAborted();
      return request.callTool(call).catch((error: unknown) => {
        if (call.tool === 'decide' && mayPass(error)) unrecorded.abort(error);
        throw error;
      });
    }
    await meter.reported((await router.judge({ ...request, callTool }, signal)).cost);
  } catch (error) {
    cancelled.throwIfAborted();
    unrecorded.signal.throwIfAborted();
    if (await ledger.transact((tx) => meter.waitsOut(tx))) return;
    const fetchError: unknown = unfetched.signal.reason;
    const overTime = timeUp.aborted && `It took more than ${budget / 1000} s (budgets.eval).`;
    const reason = meter.failure?.reason ?? redact(overTime || messageOf(fetchError ?? error));
    const failure = meter.failure ? 'model' : evalFailure(fetchError, timeUp.aborted);
    if (await ledger.transact((tx) => countTry(tx, subject, failure, reason))) throw new Error(reason);
  }
}

/** `onCall` comes before the answer to each call of a tool. */
export function evalRequest(
  question: RouterQuestion,
  {
    meter,
    redact,
    onCall,
  }: Pick<EvalRequest, 'meter'> & Pick<AppContext, 'redact'> & { onCall?: () => Promise<void> },
): EvalRequest {
  const { prompt, pictures, code } = question;
  let decided = false;
  async function callTool(call: ToolCall): Promise<ToolAnswer> {
    await onCall?.();
    if (call.tool !== 'decide') return question.look(call);
    const refusal = await question.decide(redacted(routerTools.decide.input.parse(call.input), redact));
    decided ||= refusal === undefined || refusal === notYours;
    return { refused: refusal !== undefined, text: refusal ?? 'Recorded. End your turn.' };
  }
  return { prompt, pictures, code, meter, callTool, decided: () => decided };
}

function evalFailure(fetchError: unknown, isOverTime: boolean): words.EvalFailure {
  if (fetchError instanceof EmptyRepository) return 'emptyRepository';
  if (fetchError) return 'fetch';
  return isOverTime ? 'timeOut' : 'router';
}

/** Says whether another try is owed. */
async function countTry(
  tx: Tx,
  { eval: { id, purpose }, row, strength }: RouterSubject,
  failure: words.EvalFailure,
  reason: string,
): Promise<boolean> {
  const { state, tries: before } = await readEval(tx.db, id);
  if (state !== 'pending') return false;
  const tries = before + 1;
  const goesOn = tries < tx.budgets.evalTries && failure !== 'emptyRepository';
  // A held message has its worker, so nobody waits for the router's look at it.
  const isHeld = purpose === 'held';
  await updateEval(tx, id, { tries, reason, state: goesOn ? 'pending' : isHeld ? 'void' : 'unavailable' });
  if (goesOn || isHeld || strength !== 'explicit') return goesOn;
  await addReply(tx, `${row.id}/unavailable`, {
    kind: 'answer',
    to: replyAddress(row.body),
    text: words.evalUnavailable(failure, reason),
    answers: [row.id],
  });
  return false;
}
