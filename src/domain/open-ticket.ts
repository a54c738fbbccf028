import type { Mandate } from './mandate.ts';
import type { RepositoryKey } from './repository.ts';
import type { Address, PullRequest, Thread } from './thread.ts';
import { nothingSpent, type Ticket } from './ticket.ts';

export interface TicketOpening {
  readonly id: string;
  readonly repository: RepositoryKey;
  readonly title: string;
  readonly mandate: Pick<Mandate, 'requester' | 'strength'>;
  readonly origin: Address;
  readonly thread: Thread;
  readonly defaultBranch: string;
  /** Keeps branch names apart from those of an earlier state directory, whose ticket ids were the same. */
  readonly installation: string;
  /** The branch that it had before the ledger forgot it. */
  readonly formerBranch?: string;
}

/** Asked on an open pull request, a ticket tracks it and works on its branch; otherwise on one of its own. */
export function openTicket({
  id,
  repository,
  title,
  mandate,
  origin,
  thread,
  defaultBranch,
  installation,
  formerBranch,
}: TicketOpening): Ticket {
  const branchStem =
    formerBranch ?? `steward/${[id, ...slugWords(title), installation.slice(0, 4)].join('-')}`;
  const pull = thread.pull?.state === 'open' ? thread.pull : undefined;
  const inherited = pull && ticketOfBranch(pull, installation) !== undefined && { inherited: true };
  const base = pull?.base ?? defaultBranch;
  const fork = pull?.fork ? { number: pull.number, head: pull.head } : undefined;
  return {
    id,
    repository,
    title,
    requester: mandate.requester,
    strength: mandate.strength,
    origin,
    originClosed: false,
    subscriptions: [...new Set([origin.thread, pull?.thread ?? origin.thread])].map((id) => ({
      thread: id,
      followed: false,
      trouble: null,
    })),
    outcome: null,
    earlierOutcome: null,
    stop: null,
    revoked: false,
    line: fork ? { base, branch: branchStem, fork } : { base, branch: pull?.branch ?? branchStem },
    branchStem,
    branchCount: 1,
    pulls: pull ? [{ ...pull, ...inherited, openedByTicket: false, delivered: null, past: false }] : [],
    assignments: [{ number: 1, state: 'running', session: null }],
    slot: 'wanted',
    runner: null,
    handedIn: null,
    epoch: 1,
    prepared: false,
    session: null,
    turn: null,
    jobs: [],
    delivery: null,
    claim: null,
    merge: { asked: 0, considered: 0, refusal: null },
    inbox: [],
    notes: [{ kind: 'start' }],
    asker: origin,
    owesAnswer: true,
    report: null,
    question: null,
    hold: null,
    spent: nothingSpent,
    turns: 0,
    idleSince: null,
    retryAt: null,
  };
}

/** The ticket of this installation that named a pull request's branch, if one did. */
export function ticketOfBranch({ branch, fork }: PullRequest, installation: string): string | undefined {
  const named = new RegExp(`^steward/(T-\\d{1,9})-(?:.*-)?${installation.slice(0, 4)}(?:-\\d+)?$`);
  return fork ? undefined : named.exec(branch)?.[1];
}

function slugWords(title: string): string[] {
  return (title.toLowerCase().match(/[a-z0-9]+/g) ?? []).slice(0, 5).map((word) => word.slice(0, 16));
}
