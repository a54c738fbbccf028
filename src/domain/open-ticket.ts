import { branchName, defaultConventions, ticketOfBranch } from './conventions.ts';
import type { Mandate } from './mandate.ts';
import type { RepositoryKey } from './repository.ts';
import type { Firing } from './schedule.ts';
import type { Address, Thread } from './thread.ts';
import { nothingSpent, type Ticket } from './ticket.ts';

export interface TicketOpening {
  readonly id: string;
  readonly repository: RepositoryKey;
  readonly title: string;
  readonly mandate: Pick<Mandate, 'requester' | 'strength' | 'base' | 'planFirst'>;
  readonly origin: Address;
  readonly thread: Thread;
  readonly defaultBranch: string;
  readonly branchPattern?: string;
  readonly installation: string;
  /** The branch that it had before the ledger forgot it. */
  readonly formerBranch?: string;
  readonly firing?: Firing;
}

/** Asked on an open pull request, a ticket tracks it and works on its branch, unless the work is for another base. */
export function openTicket({
  id,
  repository,
  title,
  mandate,
  origin,
  thread,
  defaultBranch,
  branchPattern = defaultConventions.branch,
  installation,
  formerBranch,
  firing,
}: TicketOpening): Ticket {
  const branchStem = formerBranch ?? branchName(branchPattern, id, title, installation);
  const open = thread.pull?.state === 'open' ? thread.pull : undefined;
  const base = mandate.base ?? open?.base ?? defaultBranch;
  const pull = open?.base === base ? open : undefined;
  const inherited = pull && ticketOfBranch(pull, installation) !== undefined && { inherited: true };
  const fork = pull?.fork ? { number: pull.number, head: pull.head } : undefined;
  return {
    id,
    repository,
    title,
    requester: mandate.requester,
    strength: mandate.strength,
    ...(firing && { firing }),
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
    ...(mandate.base !== undefined && { isBaseAsked: true }),
    ...(mandate.planFirst && { needsPlan: true }),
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
