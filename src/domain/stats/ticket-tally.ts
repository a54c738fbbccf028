// What one ticket adds to the stats. docs/stats.md says the same in words.
import type { TicketEvent } from '../events.ts';
import type { ThreadId } from '../thread.ts';
import type { Ticket } from '../ticket.ts';
import type { Usage } from '../usage.ts';
import { oneDuration } from './durations.ts';
import type { Tally } from './tally.ts';

export const talliedKinds: readonly TicketEvent['kind'][] = [
  'heard',
  'turnBegan',
  'steered',
  'published',
  'mergeConsidered',
];

export interface TicketRecord {
  readonly ticket: Ticket;
  /** By its source's clock. */
  readonly requestedAt: number;
  readonly acknowledgedAt: number | undefined;
  /** Those of `talliedKinds`, oldest first. `isHeld` marks a person's message that the ticket took up. */
  readonly events: readonly { readonly event: TicketEvent; readonly at: number; readonly isHeld: boolean }[];
  /** When a pull request of its own was merged, for a stopped ticket, which has no event for that. */
  readonly unheardMergeAt: number | undefined;
  readonly usage: Usage;
  readonly hasEndedTurn: boolean;
}

export function tallyTicket(record: TicketRecord): Tally {
  const { ticket, requestedAt, acknowledgedAt, events, usage, hasEndedTurn } = record;
  const own = ticket.pulls.filter((pull) => pull.openedByTicket);
  const merged = own.filter(({ state }) => state === 'merged').map(({ thread }) => thread);
  const firstPush = events.find(({ event }) => own.some(({ thread }) => thread === pushedTo(event)));
  const mergedAt = firstMerge(merged, events) ?? record.unheardMergeAt;
  // A push may be recorded late, and a forge's stamps are whole seconds.
  const openedAt = firstPush && Math.min(firstPush.at, mergedAt ?? Infinity);
  const since = (time: number | undefined): Tally['toMerge'] => oneDuration(time && time - requestedAt);
  const cost = Math.round((usage.cost ?? 0) * 1e6);
  // 0.1.0 recorded nothing for a turn whose agent reported no cost.
  const isUnpriced = usage.unpricedRequests > 0 || (hasEndedTurn && usage.requests === 0 && cost === 0);
  return {
    requests: 1,
    pullRequests: own.length,
    merged: merged.length,
    closed: own.filter(({ state }) => state === 'closed').length,
    reviewRounds: merged.reduce((sum, pull) => sum + countReviewRounds(pull, events), 0),
    cost,
    unpriced: isUnpriced ? 1 : 0,
    pricedCost: isUnpriced ? 0 : cost,
    pricedMerged: isUnpriced ? 0 : merged.length,
    toAcknowledgement: since(acknowledgedAt),
    toPullRequest: since(openedAt),
    toMerge: since(mergedAt),
  };
}

export function firstPromptRevision({ events }: TicketRecord): number | null {
  for (const { event } of events) if (event.kind === 'turnBegan') return event.promptRevision;
  return null;
}

function pushedTo(event: TicketEvent): ThreadId | undefined {
  if (event.kind !== 'published') return undefined;
  const { landing } = event;
  return landing.kind === 'pushed' || (landing.kind === 'calledOff' && landing.pushed)
    ? landing.pull?.thread
    : undefined;
}

/** The pushes after the first for which the worker had read something new from a person. */
function countReviewRounds(pull: ThreadId, events: TicketRecord['events']): number {
  let [rounds, isOpened, hasUnread, hasRead] = [0, false, false, false];
  for (const { event, isHeld } of events) {
    if (isHeld) hasUnread = true;
    else if (event.kind === 'turnBegan' || event.kind === 'steered')
      [hasRead, hasUnread] = [hasRead || hasUnread, false];
    else if (pushedTo(event) === pull) {
      if (isOpened && hasRead) rounds += 1;
      [isOpened, hasRead] = [true, false];
    }
  }
  return rounds;
}

/** The forge's own time, unless Steward merged it itself. */
function firstMerge(merged: readonly ThreadId[], events: TicketRecord['events']): number | undefined {
  let latest: ThreadId | undefined;
  for (const { event, at } of events) {
    latest = pushedTo(event) ?? latest;
    if (event.kind === 'mergeConsidered' && event.refusal === null && latest && merged.includes(latest))
      return at;
    if (event.kind !== 'heard') continue;
    const { trigger } = event;
    if (trigger.kind === 'pull' && trigger.state === 'merged' && merged.includes(trigger.thread))
      return Date.parse(trigger.at);
  }
  return undefined;
}
