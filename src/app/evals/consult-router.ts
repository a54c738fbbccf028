import pTimeout from 'p-timeout';
import { messageOf } from '../../domain/message-of.ts';
import * as words from '../../domain/reply-templates.ts';
import { EmptyRepository } from '../../git/errors.ts';
import type { Snapshot } from '../../git/snapshot.ts';
import { readEval, updateEval } from '../../ledger/evals.ts';
import { newestPrompts } from '../../ledger/prompts.ts';
import { addReply } from '../../ledger/receipts.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { type Proposal, ruleOn } from '../../policy/decision.ts';
import { openTicketsText, routerPrompt } from '../../prompts/index.ts';
import type { ToolAnswer, ToolCall } from '../../runner/control-api.ts';
import { routerTools } from '../../runner/tool-schemas.ts';
import type { RepositoryContext } from '../context.ts';
import { redacted } from '../redact.ts';
import { admitEval, EvalMeter } from '../scheduling/eval-meter.ts';
import { addressOf } from '../triage/run-command.ts';
import { directoryNameOf } from '../turns/directory-name.ts';
import { commitDecision, situationOf } from './commit-decision.ts';
import type { EvalContext } from './eval-context.ts';
import { readCode } from './read-code.ts';
import { readTool } from './read-conversation.ts';
import { isWithdrawn, setAside, withdrawn } from './set-aside.ts';

const notYours = 'This message is no longer yours to decide. End your turn.';

/** Has the router judge a message, and stores its decision. Throws while another try is owed. */
export async function consultRouter(
  repo: RepositoryContext,
  context: EvalContext,
  cancelled: AbortSignal,
): Promise<void> {
  const { ledger, mirror, router, redact } = repo;
  const { revision, parts } = await newestPrompts(ledger.db);
  const isAdmitted = await ledger.transact(async (tx) => {
    if (!(await admitEval(tx, context.eval.id))) return false;
    await updateEval(tx, context.eval.id, { prompt_revision: revision, strength: context.strength });
    return true;
  });
  if (!isAdmitted) return;

  const meter = new EvalMeter(repo, context.eval);
  const budget = repo.budgets.eval;
  const timeUp = AbortSignal.timeout(budget);
  const unfetched = new AbortController();
  const signal = AbortSignal.any([cancelled, timeUp, meter.signal, unfetched.signal]);
  /** A router that cannot see the code would only guess, so the try ends. */
  function fetchFailed(error: unknown): never {
    unfetched.abort(error);
    throw error;
  }

  const { defaultBranch: branch, row } = context;
  let snapshot: Promise<Snapshot> | undefined;
  let decided = false;
  async function callTool(call: ToolCall): Promise<ToolAnswer> {
    await meter.answered();
    const { tool, input } = call;
    if (tool === 'read')
      return readTool(repo, routerTools.read.input.parse(input), { request: row.body, own: [row.thread] });
    if (tool === 'tickets') return { refused: false, text: openTicketsText(context.facts.open) };
    if (tool !== 'decide') {
      snapshot ??= mirror.snapshot(branch, signal).catch(fetchFailed);
      return readCode(await pTimeout(snapshot, { signal, milliseconds: Infinity }), call, redact);
    }
    const refusal = await propose(repo, context, redacted(routerTools.decide.input.parse(input), redact));
    decided ||= refusal === undefined || refusal === notYours;
    return { refused: refusal !== undefined, text: refusal ?? 'Recorded. End your turn.' };
  }

  const request = {
    prompt: routerPrompt(parts, context.facts, router.kind),
    code: {
      repository: directoryNameOf(repo),
      fetch: (have: string[]) => mirror.commits({ base: branch, branch }, have).catch(fetchFailed),
    },
    callTool,
    decided: () => decided,
    meter,
  };
  try {
    if (context.isEmpty) fetchFailed(new EmptyRepository(repo.forge.repository));
    await meter.reported((await router.judge(request, signal)).cost);
  } catch (error) {
    cancelled.throwIfAborted();
    if (await ledger.transact((tx) => meter.waitsOut(tx))) return;
    const fetchError: unknown = unfetched.signal.reason;
    const overTime = timeUp.aborted && `It took more than ${budget / 1000} s (budgets.eval).`;
    const reason = meter.failure?.reason ?? redact(overTime || messageOf(fetchError ?? error));
    const failure = meter.failure ? 'model' : failureOf(fetchError, timeUp.aborted);
    if (await ledger.transact((tx) => countTry(tx, context, failure, reason))) throw new Error(reason);
  }
}

/** Gives the refusal, if there is one. */
async function propose(
  repo: RepositoryContext,
  context: EvalContext,
  proposal: Proposal,
): Promise<string | undefined> {
  if (proposal.decision !== 'ignore' && (await isWithdrawn(repo, context.row.body))) {
    await repo.ledger.transact((tx) => setAside(repo, tx, context.eval, withdrawn));
  }
  return repo.ledger.transact((tx) => decide(tx, context, proposal));
}

function failureOf(fetchError: unknown, isOverTime: boolean): words.EvalFailure {
  if (fetchError instanceof EmptyRepository) return 'emptyRepository';
  if (fetchError) return 'fetch';
  return isOverTime ? 'timeOut' : 'router';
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
