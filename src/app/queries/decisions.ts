import type { Strength } from '../../domain/mandate.ts';
import { isoTime } from '../../domain/time.ts';
import type { Trigger } from '../../domain/trigger.ts';
import type { Usage } from '../../domain/usage.ts';
import type { Db } from '../../ledger/database.ts';
import { endedEvalsBefore, type EvalRow, readEvals } from '../../ledger/evals.ts';
import { readHoldings } from '../../ledger/holdings.ts';
import { ticketGranted } from '../../ledger/tickets.ts';
import { readTrigger, type TriggerRow } from '../../ledger/triggers.ts';
import { evalAccount, readAccountUsage } from '../../ledger/usage.ts';
import type { Assessment, Decision } from '../../policy/decision.ts';
import { triggersNamed } from './find-by-name.ts';
import { type Page, paged, type PageRequest } from './paging.ts';
import { type RepositoryFilter, type RepositoryLabels, repositoryLabels } from './repositories.ts';
import { triggerHeadline, triggerView, type TriggerView } from './triggers.ts';

export interface DecisionView extends Usage {
  readonly url: string;
  /** Null for a chat's message that was found to be about none. */
  readonly repository: string | null;
  readonly strength: Strength;
  /** For an Eval that has reached no decision, its state. */
  readonly decision: Decision['kind'] | EvalRow['state'];
  readonly wouldAccept: boolean;
  readonly reason: string;
  readonly policyVersion: string;
  readonly promptRevision: number | null;
  /** The ids of the notes that the router was given. */
  readonly memories: string[];
  /** The ticket that it opened, or that it was about. */
  readonly ticket: string | null;
  /** What the router said to the sender, where no ticket speaks for it. */
  readonly reply: string | null;
  readonly assessment: Assessment | null;
  readonly trigger: string;
  readonly headline: string;
  readonly at: string;
}

export interface Explanation extends TriggerView {
  /** The ticket whose mandate it is. */
  readonly ticket: string | null;
  readonly holdings: { ticket: string; state: string; reason: string | null }[];
  /** Oldest first. */
  readonly evals: DecisionView[];
}

/** The Evals that were decided or became unavailable. */
export async function queryDecisions(
  db: Db,
  page: PageRequest,
  filter: { wouldAccept?: boolean; repositories?: RepositoryFilter } = {},
): Promise<Page<DecisionView>> {
  const label = await repositoryLabels(db);
  const read = async (before: number, limit: number): Promise<(DecisionView & { position: number })[]> => {
    const rows = await endedEvalsBefore(db, filter, before, limit);
    const views = [];
    for (const row of rows) {
      const { body } = await readTrigger(db, row.trigger);
      views.push({
        ...(await decisionView(db, row, body, await ticketGranted(db, row.trigger), label)),
        position: row.id,
      });
    }
    return views;
  };
  return paged(page, read, ({ position, ...view }) => view);
}

/** What became of each trigger at a URL, or of the one with an id. */
export async function explain(db: Db, name: string): Promise<Explanation[]> {
  const label = await repositoryLabels(db);
  return Promise.all((await triggersNamed(db, name)).map((row) => explainDecision(db, row, label)));
}

async function explainDecision(db: Db, row: TriggerRow, label: RepositoryLabels): Promise<Explanation> {
  const granted = await ticketGranted(db, row.id);
  return {
    ...triggerView(row, label),
    ticket: granted ?? null,
    holdings: (await readHoldings(db, row.id)).map(({ trigger, ...holding }) => holding),
    evals: await Promise.all(
      (await readEvals(db, row.id)).map((judged) => decisionView(db, judged, row.body, granted, label)),
    ),
  };
}

async function decisionView(
  db: Db,
  row: EvalRow,
  trigger: Trigger,
  granted: string | undefined,
  label: RepositoryLabels,
): Promise<DecisionView> {
  const decision = row.state === 'decided' ? row.body : null;
  const about = decision && 'ticket' in decision ? decision.ticket : undefined;
  return {
    url: trigger.url,
    repository: row.repository && label(row.repository),
    strength: row.strength,
    decision: decision?.kind ?? row.state,
    wouldAccept: row.would_accept === 1,
    reason: row.reason ?? decision?.reason ?? '',
    policyVersion: row.policy_version,
    promptRevision: row.prompt_revision,
    memories: row.memories?.split(' ') ?? [],
    ticket: (decision?.kind === 'accept' ? granted : about) ?? null,
    reply: (decision && 'reply' in decision ? decision.reply : undefined) ?? null,
    assessment: decision?.assessment ?? null,
    trigger: trigger.id,
    headline: triggerHeadline(trigger),
    ...(await readAccountUsage(db, evalAccount(row.id))),
    at: isoTime(row.at),
  };
}
