import type { Mandate } from './mandate.ts';
import type { Address, Thread } from './thread.ts';
import { nothingSpent, type Ticket } from './ticket.ts';

export interface Opening {
  readonly id: string;
  readonly title: string;
  readonly mandate: Pick<Mandate, 'requester' | 'strength'>;
  readonly origin: Address;
  readonly thread: Thread;
  readonly defaultBranch: string;
  /** Keeps branch names apart from those of an earlier state directory, whose ticket ids were the same. */
  readonly installation: string;
}

/** Asked on an open pull request, a ticket tracks it and works on its branch; otherwise on one of its own. */
export function openTicket({
  id,
  title,
  mandate,
  origin,
  thread,
  defaultBranch,
  installation,
}: Opening): Ticket {
  const branchStem = `steward/${[id, ...slugWords(title), installation.slice(0, 4)].join('-')}`;
  const pull = thread.pull?.state === 'open' ? thread.pull : undefined;
  const base = pull?.base ?? defaultBranch;
  const fork = pull?.fork ? { number: pull.number, head: pull.head } : undefined;
  return {
    id,
    title,
    requester: mandate.requester,
    strength: mandate.strength,
    origin,
    originClosed: false,
    subscriptions: [{ thread: origin.thread, followed: false, trouble: null }],
    outcome: null,
    earlierOutcome: null,
    stop: null,
    revoked: false,
    line: fork ? { base, branch: branchStem, fork } : { base, branch: pull?.branch ?? branchStem },
    branchStem,
    branchCount: 1,
    pulls: pull ? [{ ...pull, openedByTicket: false, delivered: null, past: false }] : [],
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
    cost: 0,
    idleSince: null,
    retryAt: null,
  };
}

function slugWords(title: string): string[] {
  return (title.toLowerCase().match(/[a-z0-9]+/g) ?? []).slice(0, 5).map((word) => word.slice(0, 16));
}
