import pTimeout from 'p-timeout';
import { EmptyRepository } from '../../git/errors.ts';
import type { Snapshot } from '../../git/snapshot.ts';
import { repositoriesCalled } from '../../intake/repository-names.ts';
import { readEval, updateEval } from '../../ledger/evals.ts';
import { findRepository } from '../../ledger/repositories.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { onlyPermitted, type Proposal, ruleOn } from '../../policy/decision.ts';
import { openTicketsText, routerPrompt } from '../../prompts/index.ts';
import { routerTools } from '../../runner/tool-schemas.ts';
import type { RepositoryContext } from '../context.ts';
import { routerRecitalRefusal } from '../memory/for-models.ts';
import { picturesOfRequest, showPictures } from '../pictures.ts';
import { directoryNameOf } from '../turns/directory-name.ts';
import { commitDecision, situationOf } from './commit-decision.ts';
import type { EvalContext } from './eval-context.ts';
import { readCode } from './read-code.ts';
import { readTool } from './read-conversation.ts';
import { withBaseChecked } from './requested-base.ts';
import { searchThreads } from './search-threads.ts';
import { isWithdrawn, setAside, withdrawn } from './set-aside.ts';
import { withTriageChecked } from './triage-thread.ts';
import { notYours, type RouterQuestion, type RouterTry, tryRouter } from './try-router.ts';

/** Has the router judge a message, and stores its decision. Throws while another try is owed. */
export function consultRouter(
  repo: RepositoryContext,
  context: EvalContext,
  cancelled: AbortSignal,
): Promise<void> {
  const limits = { budget: repo.budgets.eval, cancelled };
  return tryRouter(repo, context, limits, (attempt) => questionOf(repo, context, attempt));
}

function questionOf(
  repo: RepositoryContext,
  context: EvalContext,
  { parts, signal, fetchFailed }: RouterTry,
): RouterQuestion {
  const { mirror, router, redact } = repo;
  const { defaultBranch: branch, row } = context;
  if (context.isEmpty) fetchFailed(new EmptyRepository(repo.forge.repository));
  let snapshot: Promise<Snapshot> | undefined;
  // A held message is only looked at for a stop.
  const pictures =
    context.eval.purpose === 'held' ? [] : picturesOfRequest(row.body, context.facts.conversation);
  return {
    pictures: pictures.length > 0 ? (takesImages) => showPictures(repo, pictures, takesImages) : undefined,
    prompt: routerPrompt(parts, context.facts, router.kind),
    code: {
      repository: directoryNameOf(repo),
      fetch: (have) => mirror.commits({ base: branch, branch }, have).catch(fetchFailed),
    },
    async decide(written) {
      const { permitted } = context.facts;
      if (!permitted.includes(written.decision)) return onlyPermitted(permitted);
      const based = await withBaseChecked(written, context, () => mirror.remoteNames().catch(fetchFailed));
      const proposal = 'refusal' in based ? based : await withTriageChecked(repo, context, based);
      return 'refusal' in proposal ? proposal.refusal : propose(repo, context, proposal);
    },
    async look(call) {
      const { tool, input } = call;
      const reader = { request: row.body, own: [row.thread] };
      if (tool === 'read') return readTool(repo, routerTools.read.input.parse(input), reader);
      if (tool === 'search') return searchThreads(repo, routerTools.search.input.parse(input), reader);
      if (tool === 'tickets') return { refused: false, text: openTicketsText(context.facts.open) };
      snapshot ??= mirror.snapshot(branch, signal).catch(fetchFailed);
      return readCode(await pTimeout(snapshot, { signal, milliseconds: Infinity }), call, redact);
    },
  };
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
  const ruling = ruleOn(proposal, await situationOf(tx, context));
  if ('refusal' in ruling) return ruling.refusal;
  const { decision } = ruling;
  const needsIssue = decision.kind === 'accept' && context.candidate.kind === 'ci';
  if (needsIssue) await updateEval(tx, context.eval.id, { body: JSON.stringify(decision) });
  else await commitDecision(tx, context, decision);
  return undefined;
}
