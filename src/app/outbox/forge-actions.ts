import { actionRefused } from '../../domain/action-templates.ts';
import { type ForgeAction, isForgeAction } from '../../domain/forge-action.ts';
import { openPull } from '../../domain/pulls.ts';
import type { Receipt, SendEvent } from '../../domain/receipt.ts';
import { apply } from '../../ledger/apply-event.ts';
import { addReply, readReceipt } from '../../ledger/receipts.ts';
import { readTicket } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import type { Permit } from '../../platforms/source.ts';
import { chooseLabels, sameLabel } from '../../policy/labels.ts';
import { labelsToSet } from '../access/labels.ts';
import type { AppContext, RepositoryContext } from '../context.ts';

type OwedWrite = (permit: Permit) => Promise<void> | undefined;

const done: SendEvent = { kind: 'sent', url: null };

/** One step toward making an action once. The forge is asked first whether it is made, so a look is the same step. */
export async function attemptAction(
  { repositories }: AppContext,
  action: ForgeAction,
  { ticket, misses }: Receipt,
  permit: Permit,
): Promise<SendEvent> {
  const repo = repositories.ofThread(action.to.thread);
  if (!repo) return { kind: 'gone', reason: `${action.to.thread} is no thread of a repository.` };
  const owed = await owedFor(repo, action, ticket);
  if (typeof owed !== 'function') return owed;
  if (misses !== null) return { kind: 'missed' };
  await owed(permit);
  return done;
}

/** Whoever was told that it would be made must learn that it was not. */
export async function noteFailedAction(
  tx: Tx,
  { key, ticket, content }: Receipt,
  reason: string,
): Promise<void> {
  if (ticket !== null && isForgeAction(content))
    await apply(tx, ticket, `actionFailed/${key}`, { kind: 'actionFailed', action: content, reason });
  else if (content.kind === 'labels' && content.isPromised)
    await addReply(tx, `${key}/failed`, {
      kind: 'answer',
      to: content.to,
      text: actionRefused(content, reason),
      answers: [],
    });
}

async function owedFor(
  repo: RepositoryContext,
  action: ForgeAction,
  ticket: string | null,
): Promise<OwedWrite | SendEvent> {
  const { forge, ledger } = repo;
  const { thread, anchor = '' } = action.to;
  const later: SendEvent = { kind: 'rateLimited', wait: forge.pollInterval, looking: true };
  switch (action.kind) {
    case 'labels': {
      const given = await forge.labelsGiven(thread, action.since);
      const missing = action.labels.filter((label) => !given.some((name) => sameLabel(name, label)));
      if (missing.length === 0) return done;
      // GitHub would create a label that has been deleted meanwhile.
      const chosen = chooseLabels(missing, await labelsToSet(repo));
      if ('refusal' in chosen)
        return { kind: 'gone', reason: 'A label has since been deleted, or taken out of policy.labels.' };
      const displaced = (await forge.labelsDisplaced?.(thread, chosen.labels)) ?? [];
      if (displaced.length > 0)
        return {
          kind: 'gone',
          reason: `That would take off ${displaced.join(', ')}, which only a person may.`,
        };
      return (permit) => forge.addLabels?.(thread, chosen.labels, permit);
    }
    case 'rerun': {
      // A run of an older commit is of no use, and can cancel that of the newest.
      const now = ticket === null ? undefined : await readTicket(ledger.db, ticket);
      if (!now || now.outcome || openPull(now)?.head !== action.commit) return done;
      const state = await forge.reruns?.stateOf(action.run);
      if (state === 'running') return later;
      return state === 'ended' ? (permit) => forge.reruns?.start(action.run, permit) : done;
    }
    case 'resolution': {
      const { state } = await readReceipt(ledger.db, action.after);
      if (state === 'pending') return later;
      if (state === 'dropped')
        return { kind: 'gone', reason: 'The reply that names the commit was not posted.' };
      const id = await forge.reviewThreads?.unresolved(thread, anchor);
      return id === undefined ? done : (permit) => forge.reviewThreads?.resolve(id, permit);
    }
  }
}
