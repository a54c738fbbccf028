import * as words from '../../domain/action-templates.ts';
import { repositoryOf } from '../../domain/repository.ts';
import { addAction, addReply } from '../../ledger/receipts.ts';
import type { Tx } from '../../ledger/transaction.ts';
import type { Proposal } from '../../policy/decision.ts';
import { chooseLabels } from '../../policy/labels.ts';
import { mayTriage, type Triage } from '../../policy/triage.ts';
import type { Conversation, RouterFacts } from '../../prompts/facts.ts';
import { labelsToSet } from '../access/labels.ts';
import type { RepositoryContext } from '../context.ts';
import { faultOf } from '../failures.ts';
import { replyAddress } from '../triage/run-command.ts';
import type { Admitted, EvalContext } from './eval-context.ts';

/** Nothing where the message cannot be triaged. A request seldom wants a label, so it waits for no list of them. */
export async function triageOffer(
  repo: RepositoryContext,
  { eval: { purpose }, row, strength, version: { policy } }: Admitted,
  { thread, remarks }: Conversation,
): Promise<RouterFacts['triage']> {
  const isOnForge = repositoryOf(row.thread) !== undefined && row.body.kind === 'message';
  const opensIssue = !thread.pull && thread.open && remarks[0]?.id === row.id;
  if (purpose === 'held' || !isOnForge || !mayTriage(strength, opensIssue, policy)) return undefined;
  return { labels: strength === 'inferred' ? await labelsToSet(repo) : (policy.labels ?? []) };
}

/** Gives a triage's labels and duplicates as the forge has them, or refuses those that it has not. */
export async function withTriageChecked(
  repo: RepositoryContext,
  { row, facts }: EvalContext,
  proposal: Proposal,
): Promise<Proposal | { refusal: string }> {
  if (proposal.decision !== 'triage' || !facts.triage) return proposal;
  const { labels = [], duplicates = [] } = proposal.triage ?? {};
  const chosen = chooseLabels(labels, labels.length > 0 ? await labelsToSet(repo) : []);
  if ('refusal' in chosen) return chosen;
  const urls = new Set<string>();
  for (const reference of duplicates) {
    const thread = repo.forge.threadAt(reference);
    const url = thread && thread !== row.thread && (await findThreadUrl(repo, thread));
    if (!url) return { refusal: `${JSON.stringify(reference)} is no other thread of this repository.` };
    urls.add(url);
  }
  return { ...proposal, triage: { ...proposal.triage, ...chosen, duplicates: [...urls] } };
}

async function findThreadUrl({ forge }: RepositoryContext, thread: string): Promise<string | undefined> {
  try {
    return (await forge.read(thread)).thread.url;
  } catch (error) {
    if (faultOf(error).kind === 'gone') return undefined;
    throw error;
  }
}

export async function commitTriage(tx: Tx, context: EvalContext, triage: Triage): Promise<void> {
  const { row, strength } = context;
  const { labels } = triage;
  const key = `${row.id}/eval/${context.eval.id}`;
  const text = words.triaged(triage, strength === 'explicit');
  if (labels.length > 0)
    await addAction(tx, `${key}/labels`, {
      kind: 'labels',
      to: { thread: row.thread },
      labels,
      since: row.body.at,
      isPromised: strength === 'explicit',
    });
  // An issue that is judged again is not asked a second question.
  const replyKey = strength === 'explicit' ? key : `${row.id}/triage`;
  if (text)
    await addReply(tx, replyKey, { kind: 'answer', to: replyAddress(row.body), text, answers: [row.id] });
}
