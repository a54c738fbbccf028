import { messageOf } from '../../domain/message-of.ts';
import * as words from '../../domain/reply-templates.ts';
import { sourceOf } from '../../domain/thread.ts';
import type { Trigger } from '../../domain/trigger.ts';
import { EmptyRepository } from '../../git/errors.ts';
import { type EvalRow, problemKey, readEval, updateEval } from '../../ledger/evals.ts';
import { clearProblem, raiseProblem } from '../../ledger/problems.ts';
import { newestPrompts } from '../../ledger/prompts.ts';
import { addReply } from '../../ledger/receipts.ts';
import { takesRequests } from '../../ledger/second-steward.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { readTrigger, treatTrigger } from '../../ledger/triggers.ts';
import { type Proposal, ruleOn } from '../../policy/decision.ts';
import { candidateOf, gate } from '../../policy/gate.ts';
import { routerPrompt } from '../../prompts/index.ts';
import type { ToolAnswer, ToolCall } from '../../runner/control-api.ts';
import { routerTools } from '../../runner/tool-schemas.ts';
import { senderOf, standingOf } from '../access/standings.ts';
import { type RepositoryContext, sourceFor } from '../context.ts';
import { faultOf } from '../failures.ts';
import { redacted } from '../redact.ts';
import { admitEval, EvalMeter } from '../scheduling/eval-meter.ts';
import { addressOf } from '../triage/run-command.ts';
import { commitDecision, situationOf } from './commit-decision.ts';
import { type Admitted, type EvalContext, gatherEvalContext } from './eval-context.ts';
import { openCiIssue } from './open-ci-issue.ts';
import { readTool } from './read-conversation.ts';

const attemptsBeforeProblem = 3;
const withdrawn = 'Its writer withdrew it before it was decided.';

/** One try of an Eval. It throws while another is owed, and only the router's own failures count as tries. */
export async function runEval(
  repo: RepositoryContext,
  evalId: number,
  { attempt, signal }: { attempt: number; signal: AbortSignal },
): Promise<void> {
  const { ledger } = repo;
  const row = await readEval(ledger.db, evalId);
  if (row.state !== 'pending' || !(await takesRequests(ledger.db))) return;
  const context = await loadEvalContext(repo, row).catch(async (error: unknown) => {
    if (attempt >= attemptsBeforeProblem) await showStalled(repo, row, error);
    throw error;
  });
  await clearProblem(ledger.db, problemKey(row.trigger));
  if (typeof context === 'string') return ledger.transact((tx) => setAside(repo, tx, row, context));

  if (!row.body) await consultRouter(repo, context, signal);
  const { state, body: decision } = await readEval(ledger.db, evalId);
  if (state === 'pending' && decision?.kind === 'accept') await openCiIssue(repo, context, decision, signal);
}

/** The gate is asked again, since the policy or the sender's standing may have changed. Else gives the reason. */
async function loadEvalContext(repo: RepositoryContext, evalRow: EvalRow): Promise<EvalContext | string> {
  const { db } = repo.ledger;
  const row = await readTrigger(db, evalRow.trigger);
  const version = await repo.policy(db);
  const standing = await standingOf(repo, senderOf(row.body, sourceOf(row.thread)), version.policy);
  const candidate = candidateOf(row.body, standing, evalRow.purpose === 'returned');
  if (!candidate) return 'It asks for nothing.';
  const { strength, reason } = gate(candidate, standing, version.policy);
  if (!strength || (evalRow.purpose === 'held' && standing !== 'allowed')) return reason;

  const admitted: Admitted = { eval: evalRow, row, version, standing, candidate, strength };
  try {
    return (await isWithdrawn(repo, row.body)) ? withdrawn : await gatherEvalContext(repo, admitted);
  } catch (error) {
    if (faultOf(error).kind !== 'gone') throw error;
    return repo.redact(`Its thread cannot be read: ${messageOf(error)}`);
  }
}

function showStalled(
  { ledger, redact }: RepositoryContext,
  { id, trigger }: EvalRow,
  error: unknown,
): Promise<void> {
  return ledger.transact(async (tx) => {
    if ((await readEval(tx.db, id)).state !== 'pending') return;
    const { url } = await readTrigger(tx.db, trigger);
    const message = redact(
      `Steward cannot read what it needs to judge ${url}, and keeps trying: ${messageOf(error)}`,
    );
    await raiseProblem(tx.db, problemKey(trigger), { kind: 'evalStalled', message });
  });
}

async function isWithdrawn(repo: RepositoryContext, trigger: Trigger): Promise<boolean> {
  const source = sourceFor(repo, trigger.thread);
  return trigger.kind === 'message' && (await source.isWithdrawn?.(trigger)) === true;
}

async function setAside(
  repo: RepositoryContext,
  tx: Tx,
  { id, trigger, purpose }: EvalRow,
  reason: string,
): Promise<void> {
  if ((await readEval(tx.db, id)).state !== 'pending') return;
  await updateEval(tx, id, { state: 'void', reason });
  const { version: policyVersion } = await repo.policy(tx.db);
  if (purpose !== 'held') await treatTrigger(tx, trigger, { disposition: 'filtered', reason, policyVersion });
}

async function consultRouter(
  repo: RepositoryContext,
  context: EvalContext,
  cancelled: AbortSignal,
): Promise<void> {
  const { ledger, mirror, router, redact } = repo;
  if (!(await ledger.transact((tx) => admitEval(tx, context.eval.id)))) return;
  const meter = new EvalMeter(repo, context.eval);
  const { revision, parts } = await newestPrompts(ledger.db);
  await ledger.transact((tx) =>
    updateEval(tx, context.eval.id, { prompt_revision: revision, strength: context.strength }),
  );

  let decided = false;
  async function callTool({ tool, input }: ToolCall): Promise<ToolAnswer> {
    await meter.answered();
    const reader = { request: context.row.body, own: [context.row.thread] };
    if (tool === 'read') return readTool(repo, routerTools.read.input.parse(input), reader);
    const proposal = redacted(routerTools.decide.input.parse(input), redact);
    if (proposal.decision !== 'ignore' && (await isWithdrawn(repo, context.row.body))) {
      await ledger.transact((tx) => setAside(repo, tx, context.eval, withdrawn));
    }
    const refusal = await ledger.transact((tx) => decide(tx, context, proposal));
    decided ||= refusal === undefined;
    return { refused: refusal !== undefined, text: refusal ?? 'Recorded. End your turn.' };
  }

  const line = { base: context.defaultBranch, branch: context.defaultBranch };
  const budget = repo.budgets.eval;
  const timeUp = AbortSignal.timeout(budget);
  let fetchError: unknown;
  const request = {
    prompt: routerPrompt(parts, context.facts),
    checkout: (have: string[]) =>
      mirror.commits(line, have).catch((error: unknown) => {
        fetchError = error;
        throw error;
      }),
    callTool,
    decided: () => decided,
    meter,
  };
  try {
    const { cost } = await router.judge(request, AbortSignal.any([cancelled, timeUp, meter.signal]));
    await meter.reported(cost);
  } catch (error) {
    cancelled.throwIfAborted();
    if (await ledger.transact((tx) => meter.waitsOut(tx))) return;
    const overTime = timeUp.aborted && `It took more than ${budget / 1000} s (budgets.eval).`;
    const reason = meter.failure?.reason ?? redact(overTime || messageOf(fetchError ?? error));
    const failure = meter.failure ? 'model' : failureOf(fetchError, timeUp.aborted);
    if (await ledger.transact((tx) => countTry(tx, context, failure, reason))) throw new Error(reason);
  }
}

function failureOf(fetchError: unknown, isOverTime: boolean): words.EvalFailure {
  if (fetchError instanceof EmptyRepository) return 'emptyRepository';
  if (fetchError) return 'fetch';
  return isOverTime ? 'timeOut' : 'router';
}

/** Gives the refusal, if there is one. A change of policy voids the Eval, so a pending one is of today's. */
async function decide(tx: Tx, context: EvalContext, proposal: Proposal): Promise<string | undefined> {
  const { state, body } = await readEval(tx.db, context.eval.id);
  if (state !== 'pending' || body) return 'This message is no longer yours to decide. End your turn.';
  const ruling = ruleOn(proposal, await situationOf(tx, context));
  if ('refusal' in ruling) return ruling.refusal;
  const { decision } = ruling;
  const needsIssue = decision.kind === 'accept' && context.candidate.kind === 'ci';
  if (needsIssue) await updateEval(tx, context.eval.id, { body: JSON.stringify(decision) });
  else await commitDecision(tx, context, decision);
  return undefined;
}

/** Says whether another try is owed. */
async function countTry(
  tx: Tx,
  { eval: { id, purpose }, row, strength }: EvalContext,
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
