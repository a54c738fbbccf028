import { messageOf } from '../../domain/message-of.ts';
import { sourceOf } from '../../domain/thread.ts';
import { type EvalRow, problemKey, readEval } from '../../ledger/evals.ts';
import { clearProblem, raiseProblem } from '../../ledger/problems.ts';
import { takesRequests } from '../../ledger/second-steward.ts';
import { readTrigger } from '../../ledger/triggers.ts';
import { candidateOf, gate } from '../../policy/gate.ts';
import { senderOf, standingOf } from '../access/standings.ts';
import type { RepositoryContext } from '../context.ts';
import { faultOf } from '../failures.ts';
import { consultRouter } from './consult-router.ts';
import { type Admitted, type EvalContext, gatherEvalContext } from './eval-context.ts';
import { openCiIssue } from './open-ci-issue.ts';
import { isWithdrawn, setAside, withdrawn } from './set-aside.ts';

const attemptsBeforeProblem = 3;

/** One try of an Eval. It throws while another is owed, and only the router's own failures count as tries. */
export async function runEval(
  repo: RepositoryContext,
  evalId: number,
  { attempt, signal }: { attempt: number; signal: AbortSignal },
): Promise<void> {
  const { ledger } = repo;
  const row = await readEval(ledger.db, evalId);
  if (row.state !== 'pending' || !(await takesRequests(ledger.db, row.repository))) return;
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
