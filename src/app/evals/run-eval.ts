import { messageOf } from '../../domain/message-of.ts';
import { repositoryOf } from '../../domain/repository.ts';
import { firingOf } from '../../domain/schedule.ts';
import { sourceOf } from '../../domain/thread.ts';
import { type EvalRow, problemKey, readEval } from '../../ledger/evals.ts';
import { clearProblem, raiseProblem } from '../../ledger/problems.ts';
import { takesRequests } from '../../ledger/second-steward.ts';
import { readTrigger } from '../../ledger/triggers.ts';
import { classifyCandidate, gate } from '../../policy/gate.ts';
import { triggerSender, lookUpStanding } from '../access/standings.ts';
import type { AppContext, RepositoryContext } from '../context.ts';
import { faultOf } from '../failures.ts';
import { earlierWork } from '../schedules/earlier-work.ts';
import { warmUpFor } from '../turns/warm-up.ts';
import { prepareChoice } from './choose-repository.ts';
import { consultRouter } from './consult-router.ts';
import { type Admitted, type EvalContext, gatherEvalContext } from './eval-context.ts';
import { openCiIssue } from './open-ci-issue.ts';
import { isWithdrawn, setAside, withdrawn } from './set-aside.ts';

const attemptsBeforeProblem = 3;

interface EvalAttempt {
  readonly attempt: number;
  readonly signal: AbortSignal;
}

/** One try of an Eval. It throws while another is owed, and only the router's own failures count as tries. */
export async function runEval(app: AppContext, evalId: number, attempt: EvalAttempt): Promise<void> {
  const { db } = app.ledger;
  let row = await readEval(db, evalId);
  if (row.state !== 'pending' || !(await takesRequests(db, row.repository))) return;
  // A held message's ticket can be called off even from a chat that may no longer ask about its repository.
  if (!repositoryOf(row.thread) && row.purpose !== 'held') {
    const choose = await unlessStalled(app, row, attempt, prepareChoice(app, row));
    await choose(attempt.signal);
    row = await readEval(db, evalId);
    if (row.state !== 'pending' || !(await takesRequests(db, row.repository))) return;
  }
  if (row.repository) await judge(app.repositories.of(row.repository), row, attempt);
}

async function judge(repo: RepositoryContext, row: EvalRow, attempt: EvalAttempt): Promise<void> {
  const { ledger } = repo;
  const { signal } = attempt;
  const context = await unlessStalled(repo, row, attempt, loadEvalContext(repo, row));
  if (typeof context === 'string') return ledger.transact((tx) => setAside(repo, tx, row, context));

  if (!row.body) await consultRouter(repo, context, signal);
  const { state, body: decision } = await readEval(ledger.db, row.id);
  if (state === 'pending' && decision?.kind === 'accept') await openCiIssue(repo, context, decision, signal);
}

/** A reading that keeps failing is shown as a problem. */
async function unlessStalled<Read>(
  app: AppContext,
  row: EvalRow,
  { attempt }: EvalAttempt,
  reading: Promise<Read>,
): Promise<Read> {
  const read = await reading.catch(async (error: unknown) => {
    if (attempt >= attemptsBeforeProblem) await showStalled(app, row, error);
    throw error;
  });
  await clearProblem(app.ledger.db, problemKey(row.trigger));
  return read;
}

/** The gate is asked again, since the policy or the sender's standing may have changed. Else gives the reason. */
async function loadEvalContext(repo: RepositoryContext, evalRow: EvalRow): Promise<EvalContext | string> {
  const { db } = repo.ledger;
  const row = await readTrigger(db, evalRow.trigger);
  const version = await repo.policy(db);
  const standing = await lookUpStanding(repo, triggerSender(row.body, sourceOf(row.thread)), version.policy);
  const candidate = classifyCandidate(row.body, standing, evalRow.purpose === 'returned');
  if (!candidate) return 'It asks for nothing.';
  const { strength, reason } = gate(candidate, standing, version.policy);
  if (!strength || (evalRow.purpose === 'held' && standing !== 'allowed')) return reason;

  if (standing === 'allowed' && evalRow.purpose !== 'held') void warmUpFor(repo);
  const firing = firingOf(row.body);
  const earlier = firing && (await earlierWork(repo, firing));
  if (earlier?.kind === 'done') return earlier.reason;
  const leftPull = earlier?.kind === 'left' ? earlier.pull : undefined;
  const admitted: Admitted = { eval: evalRow, row, version, standing, candidate, strength, leftPull };
  try {
    return (await isWithdrawn(repo, row.body)) ? withdrawn : await gatherEvalContext(repo, admitted);
  } catch (error) {
    if (faultOf(error).kind !== 'gone') throw error;
    return repo.redact(`Its thread cannot be read: ${messageOf(error)}`);
  }
}

function showStalled(
  { ledger, redact }: AppContext,
  { id, trigger }: EvalRow,
  error: unknown,
): Promise<void> {
  return ledger.transact(async (tx) => {
    if ((await readEval(tx.db, id)).state !== 'pending') return;
    const { url, repository } = await readTrigger(tx.db, trigger);
    const message = redact(
      `Steward cannot read what it needs to judge ${url}, and keeps trying: ${messageOf(error)}`,
    );
    await raiseProblem(tx.db, problemKey(trigger), { kind: 'evalStalled', message, repository });
  });
}
