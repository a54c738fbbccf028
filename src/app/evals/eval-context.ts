import { defaultConventions } from '../../domain/conventions.ts';
import type { Candidate, Mandate, Strength } from '../../domain/mandate.ts';
import type { Standing } from '../../domain/person.ts';
import { type RepositoryKey, repositoryOf } from '../../domain/repository.ts';
import { firingOf } from '../../domain/schedule.ts';
import type { PullRequest } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import type { Trigger } from '../../domain/trigger.ts';
import { ticketsNamed } from '../../intake/commands.ts';
import { memberWith } from '../../ledger/batch-members.ts';
import type { EvalRow } from '../../ledger/evals.ts';
import { readHoldings } from '../../ledger/holdings.ts';
import type { PolicyVersion } from '../../ledger/policies.ts';
import { findTicket, readMandate, openTicketIds, readTicket, subscriberIds } from '../../ledger/tickets.ts';
import type { TriggerRow } from '../../ledger/triggers.ts';
import { allowedCapabilities } from '../../policy/capabilities.ts';
import { permittedDecisions } from '../../policy/decision.ts';
import { enabledRules } from '../../policy/gate.ts';
import { mandateLapse } from '../../policy/mandate.ts';
import type { Conversation, RouterFacts } from '../../prompts/facts.ts';
import { lookUpStanding } from '../access/standings.ts';
import { type RepositoryContext, sourceFor } from '../context.ts';
import { faultOf } from '../failures.ts';
import { memoriesForRouter } from '../memory/for-models.ts';
import { carriedBy } from '../triage/subscribers.ts';
import { conversationAt } from './read-conversation.ts';
import { triageOffer } from './triage-thread.ts';

const relatedShown = 3;
export const openShown = 30;

/** A trigger that today's gate admits. */
export interface Admitted {
  readonly eval: EvalRow;
  readonly row: TriggerRow;
  readonly version: PolicyVersion;
  readonly standing: Standing;
  readonly candidate: Candidate;
  readonly strength: Strength;
  /** For a schedule's run: its open pull request, if no ticket looks after that. */
  readonly leftPull?: PullRequest;
}

/** All that one Eval is judged on, gathered before the router starts. */
export interface EvalContext extends Admitted {
  readonly facts: RouterFacts;
  readonly repository: RepositoryKey;
  readonly defaultBranch: string;
  readonly branchPattern: string;
  /** The repository has no commit yet. */
  readonly isEmpty: boolean;
  /** Why each ticket in view could not resume under today's policy. */
  readonly lapses: ReadonlyMap<string, string | undefined>;
}

/** The part of it on which the router decides. A trial has no more than this. */
export interface JudgedMessage extends Pick<EvalContext, 'facts' | 'strength' | 'defaultBranch' | 'lapses'> {
  readonly version: Pick<PolicyVersion, 'policy'>;
}

export async function gatherEvalContext(repo: RepositoryContext, admitted: Admitted): Promise<EvalContext> {
  const { db } = repo.ledger;
  const { row, standing, strength, version } = admitted;
  const { purpose } = admitted.eval;
  const [conversation, defaultBranch, isEmpty] = await Promise.all([
    conversationAt(repo, row.thread, row.body),
    repo.forge.defaultBranch(),
    repo.forge.isEmpty(),
  ]);
  const tickets = await ticketsInView(repo, row.body);
  const lapses = new Map<string, string | undefined>();
  for (const { ticket, mandate } of tickets) {
    // The requester may be of another source, whose trouble must not hold this message up.
    const requester = await lookUpStanding(repo, mandate.requester, version.policy).catch(() => undefined);
    lapses.set(
      ticket.id,
      requester ? mandateLapse(mandate, requester, version.policy) : 'Its requester cannot be checked now.',
    );
  }
  const open = await openTicketIds(db, repo.key);
  const triage = await triageOffer(repo, admitted, conversation);
  // The operator has confirmed each repository of a batch, and written each schedule, so the router only words the mandate.
  const isSettled =
    firingOf(row.body) !== undefined || (await memberWith(db, 'trigger', row.id)) !== undefined;
  const facts: RouterFacts = {
    repository: repo.forge.repository,
    isOneOfSeveral: !repositoryOf(row.thread) && repo.repositories.served().length > 1,
    handle: sourceFor(repo, row.thread).handles[0] ?? 'Steward',
    capabilities: allowedCapabilities(version.policy, repo.forge, repo.budgets),
    memories: purpose === 'held' ? [] : await memoriesForRouter(db, repo.key, row.body, standing),
    trigger: row.body,
    standing,
    strength,
    purpose,
    permitted: isSettled
      ? ['accept']
      : permittedDecisions({ strength, held: purpose === 'held', offersTriage: triage !== undefined }),
    triage,
    rules: enabledRules(version.policy),
    returnedBy: (await readHoldings(db, row.id))
      .filter(({ state }) => state === 'returned')
      .map(({ ticket, reason }) => ({ ticket, reason: reason ?? '' })),
    conversation,
    related: purpose === 'held' ? [] : await relatedTo(repo, conversation.related, row.body),
    tickets,
    open: {
      newest: await Promise.all(open.slice(-openShown).map((id) => readTicket(db, id))),
      count: open.length,
    },
  };
  return {
    ...admitted,
    facts,
    repository: repo.key,
    defaultBranch,
    branchPattern: repo.conventions?.branch ?? defaultConventions.branch,
    isEmpty,
    lapses,
  };
}

/** Those that the thread carries, ended ones too, and those that the message names. Another repository's are as if they did not exist. */
async function ticketsInView(
  { ledger: { db }, key }: RepositoryContext,
  trigger: Trigger,
): Promise<{ ticket: Ticket; mandate: Mandate }[]> {
  const subscribers = await Promise.all(
    (await subscriberIds(db, trigger.thread)).map((id) => readTicket(db, id)),
  );
  const names = trigger.kind === 'message' ? ticketsNamed(trigger.text).slice(0, 20) : [];
  const named = await Promise.all(names.map((id) => findTicket(db, id)));
  const all = [...carriedBy(trigger.thread, subscribers), ...named.filter((ticket) => ticket !== undefined)];
  const distinct = [...new Map(all.map((ticket) => [ticket.id, ticket])).values()].filter(
    ({ repository }) => repository === key,
  );
  return Promise.all(distinct.map(async (ticket) => ({ ticket, mandate: await readMandate(db, ticket.id) })));
}

async function relatedTo(
  repo: RepositoryContext,
  threads: readonly string[],
  request: Trigger,
): Promise<Conversation[]> {
  const read = threads.slice(0, relatedShown).map((thread) =>
    conversationAt(repo, thread, request).catch((error: unknown) => {
      // People write numbers that name no thread.
      if (faultOf(error).kind === 'gone') return undefined;
      throw error;
    }),
  );
  return (await Promise.all(read)).filter((conversation) => conversation !== undefined);
}
