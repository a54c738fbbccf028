import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../domain/message-of.ts';
import * as words from '../../domain/reply-templates.ts';
import type { Thread } from '../../domain/thread.ts';
import { readEvals, readEval, updateEval } from '../../ledger/evals.ts';
import { isPaused } from '../../ledger/facts.ts';
import { addReply } from '../../ledger/receipts.ts';
import { outgoingKey } from '../../ledger/stamps.ts';
import type { Decision } from '../../policy/decision.ts';
import type { RepositoryContext } from '../context.ts';
import { CalledOff, faultOf } from '../failures.ts';
import { commitDecision } from './commit-decision.ts';
import type { EvalContext } from './eval-context.ts';

/** A commit has no discussion, so work accepted for its CI gets an issue as its origin. That is opened once. */
export async function openCiIssue(
  repo: RepositoryContext,
  context: EvalContext,
  decision: Extract<Decision, { kind: 'accept' }>,
  signal: AbortSignal,
): Promise<void> {
  const { ledger, forge, writeTimeout } = repo;
  const { body: trigger } = context.row;
  if (trigger.kind !== 'ci') throw new Error(`${trigger.id} is no CI result, and needs no issue.`);
  const key = await outgoingKey(ledger.db, trigger.id);
  // An Eval that has since been voided may have opened it.
  const attempts = (await readEvals(ledger.db, trigger.id)).flatMap((row) => row.settles_at ?? []);

  let { settles_at: claimed } = await readEval(ledger.db, context.eval.id);
  async function permit(): Promise<AbortSignal> {
    await ledger.transact(async (tx) => {
      const { state, settles_at: standing } = await readEval(tx.db, context.eval.id);
      if (state !== 'pending' || standing !== claimed || (await isPaused(tx.db))) {
        throw new CalledOff('The issue is not to be opened now.');
      }
      claimed = tx.now + writeTimeout + forge.settleTime;
      await updateEval(tx, context.eval.id, { settles_at: claimed });
    });
    return AbortSignal.timeout(writeTimeout);
  }

  const { title, scope } = decision.grant;
  const draft = { key, title, body: words.ciIssueBody(trigger.commit, trigger.url, scope) };
  // With no attempt on record, a ledger that was restored may still have forgotten one.
  const earlier = await (attempts.length > 0
    ? lookFor(repo, key, Math.max(...attempts), signal)
    : forge.findIssue(key));
  const issue = earlier ?? (await forge.openIssue(draft, permit).catch(reasonIfHopeless));
  await ledger.transact(async (tx) => {
    if ((await readEval(tx.db, context.eval.id)).state !== 'pending') {
      if (typeof issue === 'string') return;
      return addReply(tx, `${trigger.id}/unclaimed`, {
        kind: 'answer',
        to: { thread: issue.id },
        text: words.issueUnclaimed,
      });
    }
    if (typeof issue !== 'string') await commitDecision(tx, context, decision, issue);
    else await updateEval(tx, context.eval.id, { state: 'unavailable', reason: repo.redact(issue) });
  });
}

/** Such as in a repository whose issues are turned off. */
function reasonIfHopeless(error: unknown): string {
  if (faultOf(error).kind !== 'gone') throw error;
  return `The issue for this work was refused: ${messageOf(error)}`;
}

/** As for a reply, an attempt counts as lost only after it has settled and two looks have missed it. */
async function lookFor(
  { forge }: RepositoryContext,
  key: string,
  settlesAt: number,
  signal: AbortSignal,
): Promise<Thread | undefined> {
  for (const lookAt of [0, settlesAt, Math.max(settlesAt, Date.now()) + forge.settleTime / 2]) {
    await sleep(Math.max(1, lookAt - Date.now()), undefined, { signal });
    const found = await forge.findIssue(key);
    if (found) return found;
  }
  return undefined;
}
