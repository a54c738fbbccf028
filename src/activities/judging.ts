import { activityInfo, cancellationSignal } from '@temporalio/activity';
import { EmptyRepository } from '../delivery/undeliverable.ts';
import { messageOf } from '../domain/message-of.ts';
import { sourceOf } from '../domain/thread.ts';
import type { Trigger } from '../domain/trigger.ts';
import * as words from '../domain/words.ts';
import { type EvalRow, problemKey, readEval, updateEval } from '../ledger/evals.ts';
import { policyInForce } from '../ledger/policies.ts';
import { clearProblem, raiseProblem } from '../ledger/problems.ts';
import { newestPrompts } from '../ledger/prompts.ts';
import { addReply } from '../ledger/receipts.ts';
import { takesRequests } from '../ledger/rival.ts';
import { addSpending, noteCostReport } from '../ledger/spending.ts';
import type { Tx } from '../ledger/transaction.ts';
import { readTrigger, treatTrigger } from '../ledger/triggers.ts';
import { type Proposal, ruleOn } from '../policy/decision.ts';
import { candidateOf, gate } from '../policy/gate.ts';
import { routerPrompt } from '../prompts/index.ts';
import type { ToolAnswer, ToolCall } from '../runner/control-api.ts';
import { routerTools } from '../runner/tool-schemas.ts';
import { openCiIssue } from './ci-issue.ts';
import { type Control, sourceFor } from './control.ts';
import { readTool } from './conversations.ts';
import { commitDecision, situationOf } from './deciding.ts';
import { type Admitted, type Case, gatherCase } from './eval-case.ts';
import { faultOf } from './failures.ts';
import { addressOf } from './obeying.ts';
import { redacted } from './redacted.ts';
import { senderOf, standingOf } from './standings.ts';

const attemptsBeforeProblem = 3;
const withdrawn = 'Its writer withdrew it before it was decided.';

export interface JudgingActivities {
  /** One try of an Eval. It throws while another is owed, and only the router's own failures count as tries. */
  judge(evalId: number): Promise<void>;
}

export function judgingActivities(control: Control): JudgingActivities {
  const { ledger } = control;
  return {
    async judge(evalId) {
      const row = await readEval(ledger.db, evalId);
      if (row.state !== 'pending' || !(await takesRequests(ledger.db))) return;
      const kase = await caseOf(control, row).catch(async (error: unknown) => {
        if (activityInfo().attempt >= attemptsBeforeProblem) await showStalled(control, row, error);
        throw error;
      });
      await clearProblem(ledger.db, problemKey(row.trigger));
      if (typeof kase === 'string') return ledger.transact((tx) => setAside(tx, row, kase));

      if (!row.body) await consultRouter(control, kase);
      const { state, body: decision } = await readEval(ledger.db, evalId);
      if (state === 'pending' && decision?.kind === 'accept') await openCiIssue(control, kase, decision);
    },
  };
}

/** The gate is asked again, since the policy or the sender's standing may have changed. Else gives the reason. */
async function caseOf(control: Control, evalRow: EvalRow): Promise<Case | string> {
  const { db } = control.ledger;
  const row = await readTrigger(db, evalRow.trigger);
  const version = await policyInForce(db);
  const standing = await standingOf(control, senderOf(row.body, sourceOf(row.thread)), version.policy);
  const candidate = candidateOf(row.body, standing, evalRow.purpose === 'returned');
  if (!candidate) return 'It asks for nothing.';
  const { strength, reason } = gate(candidate, standing, version.policy);
  if (!strength || (evalRow.purpose === 'held' && standing !== 'allowed')) return reason;

  const admitted: Admitted = { eval: evalRow, row, version, standing, candidate, strength };
  try {
    return (await isWithdrawn(control, row.body)) ? withdrawn : await gatherCase(control, admitted);
  } catch (error) {
    if (faultOf(error).kind !== 'gone') throw error;
    return control.redact(`Its thread cannot be read: ${messageOf(error)}`);
  }
}

function showStalled({ ledger, redact }: Control, { id, trigger }: EvalRow, error: unknown): Promise<void> {
  return ledger.transact(async (tx) => {
    if ((await readEval(tx.db, id)).state !== 'pending') return;
    const { url } = await readTrigger(tx.db, trigger);
    const message = redact(
      `Steward cannot read what it needs to judge ${url}, and keeps trying: ${messageOf(error)}`,
    );
    await raiseProblem(tx.db, problemKey(trigger), { kind: 'evalStalled', message });
  });
}

async function isWithdrawn(control: Control, trigger: Trigger): Promise<boolean> {
  const source = sourceFor(control, trigger.thread);
  return trigger.kind === 'message' && (await source.isWithdrawn?.(trigger)) === true;
}

async function setAside(tx: Tx, { id, trigger, purpose }: EvalRow, reason: string): Promise<void> {
  if ((await readEval(tx.db, id)).state !== 'pending') return;
  await updateEval(tx, id, { state: 'void', reason });
  const { version: policyVersion } = await policyInForce(tx.db);
  if (purpose !== 'held') await treatTrigger(tx, trigger, { disposition: 'filtered', reason, policyVersion });
}

async function consultRouter(control: Control, kase: Case): Promise<void> {
  const { ledger, mirror, router, redact } = control;
  const { revision, parts } = await newestPrompts(ledger.db);
  await ledger.transact((tx) =>
    updateEval(tx, kase.eval.id, { prompt_revision: revision, strength: kase.strength }),
  );

  let decided = false;
  async function callTool({ tool, input }: ToolCall): Promise<ToolAnswer> {
    const reader = { request: kase.row.body, own: [kase.row.thread] };
    if (tool === 'read') return readTool(control, routerTools.read.input.parse(input), reader);
    const proposal = redacted(routerTools.decide.input.parse(input), redact);
    if (proposal.decision !== 'ignore' && (await isWithdrawn(control, kase.row.body))) {
      await ledger.transact((tx) => setAside(tx, kase.eval, withdrawn));
    }
    const refusal = await ledger.transact((tx) => decide(tx, kase, proposal));
    decided ||= refusal === undefined;
    return { refused: refusal !== undefined, text: refusal ?? 'Recorded. End your turn.' };
  }

  const line = { base: kase.defaultBranch, branch: kase.defaultBranch };
  const budget = ledger.options.budgets.eval;
  const [cancelled, timeUp] = [cancellationSignal(), AbortSignal.timeout(budget)];
  let fetchError: unknown;
  const request = {
    prompt: routerPrompt(parts, kase.facts),
    checkout: (have: string[]) =>
      mirror.commits(line, have).catch((error: unknown) => {
        fetchError = error;
        throw error;
      }),
    callTool,
    decided: () => decided,
  };
  try {
    const { cost } = await router.judge(request, AbortSignal.any([cancelled, timeUp]));
    await ledger.transact(async (tx) => {
      await addSpending(tx, cost);
      await noteCostReport(tx, 'router', cost);
    });
  } catch (error) {
    cancelled.throwIfAborted();
    const overTime = timeUp.aborted && `It took more than ${budget / 1000} s (budgets.eval).`;
    const reason = redact(overTime || messageOf(fetchError ?? error));
    const failure = failureOf(fetchError, timeUp.aborted);
    if (await ledger.transact((tx) => countTry(tx, kase, failure, reason))) throw new Error(reason);
  }
}

function failureOf(fetchError: unknown, isOverTime: boolean): words.EvalFailure {
  if (fetchError instanceof EmptyRepository) return 'emptyRepository';
  if (fetchError) return 'fetch';
  return isOverTime ? 'timeOut' : 'router';
}

/** Gives the refusal, if there is one. A change of policy voids the Eval, so a pending one is of today's. */
async function decide(tx: Tx, kase: Case, proposal: Proposal): Promise<string | undefined> {
  const { state, body } = await readEval(tx.db, kase.eval.id);
  if (state !== 'pending' || body) return 'This message is no longer yours to decide. End your turn.';
  const ruling = ruleOn(proposal, await situationOf(tx, kase));
  if ('refusal' in ruling) return ruling.refusal;
  const { decision } = ruling;
  const needsIssue = decision.kind === 'accept' && kase.candidate.kind === 'ci';
  if (needsIssue) await updateEval(tx, kase.eval.id, { body: JSON.stringify(decision) });
  else await commitDecision(tx, kase, decision);
  return undefined;
}

/** Says whether another try is owed. */
async function countTry(
  tx: Tx,
  { eval: { id, purpose }, row, strength }: Case,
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
    to: addressOf(row.body),
    text: words.evalUnavailable(failure, reason),
    answers: [row.id],
  });
  return false;
}
