import { EmptyRepository } from '../../git/errors.ts';
import { repositoriesCalled } from '../../intake/repository-names.ts';
import { readEval, updateEval } from '../../ledger/evals.ts';
import { findRepository } from '../../ledger/repositories.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { type Proposal, ruleOn } from '../../policy/decision.ts';
import type { RepositoryContext } from '../context.ts';
import { routerRecitalRefusal } from '../memory/for-models.ts';
import { commitDecision } from './commit-decision.ts';
import type { EvalContext } from './eval-context.ts';
import { routerQuestion, viewOfRepository } from './router-question.ts';
import { isWithdrawn, setAside, withdrawn } from './set-aside.ts';
import { readSituation } from './situation.ts';
import { notYours, type RouterQuestion, type RouterTry, tryRouter } from './try-router.ts';

/** Has the router judge a message, and stores its decision. Throws while another try is owed. */
export function consultRouter(
  repo: RepositoryContext,
  context: EvalContext,
  cancelled: AbortSignal,
): Promise<void> {
  const limits = { budget: repo.budgets.eval, cancelled };
  return tryRouter(repo, context, limits, (attempt) => buildRouterQuestion(repo, context, attempt));
}

function buildRouterQuestion(
  repo: RepositoryContext,
  context: EvalContext,
  attempt: RouterTry,
): RouterQuestion {
  if (context.isEmpty) attempt.fetchFailed(new EmptyRepository(repo.forge.repository));
  const view = viewOfRepository(repo, context, attempt);
  return routerQuestion(repo, context, { ...attempt, view }, (proposal) => propose(repo, context, proposal));
}

/** Gives the refusal, if there is one. */
async function propose(
  repo: RepositoryContext,
  context: EvalContext,
  proposal: Proposal,
): Promise<string | undefined> {
  if (await grantsElsewhere(repo, proposal)) {
    return `This thread is about ${repo.forge.repository}, and no work on another repository can be granted in it. Answer that this needs a new thread.`;
  }
  const recital = await routerRecitalRefusal(repo.ledger.db, repo.key, context.row.body, proposal);
  if (recital !== undefined) return recital;
  if (proposal.decision !== 'ignore' && (await isWithdrawn(repo, context.row.body))) {
    await repo.ledger.transact((tx) => setAside(repo, tx, context.eval, withdrawn));
  }
  return repo.ledger.transact((tx) => decide(tx, context, proposal));
}

async function grantsElsewhere(
  { ledger, key }: RepositoryContext,
  { decision, repository }: Proposal,
): Promise<boolean> {
  if (repository === undefined || (decision !== 'accept' && decision !== 'extend')) return false;
  const own = await findRepository(ledger.db, key);
  return own !== undefined && repositoriesCalled(repository, [own]).length === 0;
}

/** A change of policy voids the Eval, so a pending one is of today's. */
async function decide(tx: Tx, context: EvalContext, proposal: Proposal): Promise<string | undefined> {
  const { state, body } = await readEval(tx.db, context.eval.id);
  if (state !== 'pending' || body) return notYours;
  const ruling = ruleOn(proposal, await readSituation(tx, context));
  if ('refusal' in ruling) return ruling.refusal;
  const { decision } = ruling;
  const needsIssue = decision.kind === 'accept' && context.candidate.kind === 'ci';
  if (needsIssue) await updateEval(tx, context.eval.id, { body: JSON.stringify(decision) });
  else await commitDecision(tx, context, decision);
  return undefined;
}
