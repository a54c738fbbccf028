// Which branch the work is on, and what it is cut from.
import { pendingPlan } from '../approval.ts';
import type { BranchSpec } from '../change.ts';
import { leftPull } from '../pulls.ts';
import type { PullRequest } from '../thread.ts';
import { type TicketDraft, tellWorker, track } from './draft.ts';

/** Goes on from today's base. Only pull requests from here on decide the ending. */
export function leavePulls(draft: TicketDraft): void {
  const { ticket } = draft;
  const { fork } = ticket.line;
  const merged = ticket.pulls.some(({ number, state }) => number === fork?.number && state === 'merged');
  // Work on a fork that was not merged is still a stranger's code, and so stays a patch.
  if (!fork || merged) startBranch(draft, undefined);
  // A plan that has been carried out does not cover another pull request.
  const plan = ticket.approvedPlan?.number;
  if (plan && ticket.pulls.some(({ delivered }) => delivered?.plan === plan)) ticket.approvedPlan = undefined;
  ticket.pulls = ticket.pulls.map((pull) => ({ ...pull, past: true }));
}

/** An allowed person who asks again means the fork as it stands now. Work that is under way keeps its pin. */
export function repin(draft: TicketDraft, { number, head }: PullRequest): void {
  const { line, turn, delivery, claim } = draft.ticket;
  const moved = line.fork?.number === number && line.fork.head !== head;
  if (moved && !turn && !delivery && !claim) startBranch(draft, { number, head });
}

/** A pull request's new base has no trigger, and "reopen and comment" has the comment first. */
export function followSource(draft: TicketDraft, { thread, state, base }: PullRequest): void {
  const { ticket } = draft;
  const left = leftPull(ticket);
  if (left?.thread === thread && state === 'open') {
    track(draft, { ...left, past: false });
    ticket.handedIn = null;
    ticket.line = { base, branch: left.branch };
  }
  const pull = ticket.pulls.find((tracked) => tracked.thread === thread && !tracked.past);
  if (!pull || state !== 'open') return;
  if (ticket.outcome && pull.state === 'closed') track(draft, { ...pull, state });
  changeBase(draft, base);
}

export function changeBase({ ticket }: TicketDraft, base: string): void {
  if (base !== ticket.line.base) ticket.line = { ...ticket.line, base };
}

function startBranch(draft: TicketDraft, fork: BranchSpec['fork']): void {
  const { ticket } = draft;
  tellWorker(draft, { kind: 'newBranch', previous: ticket.line.branch });
  ticket.branchCount += 1;
  ticket.approval = pendingPlan(ticket) ?? null;
  ticket.handedIn = null;
  ticket.line = {
    base: ticket.line.base,
    branch: `${ticket.branchStem}-${ticket.branchCount}`,
    ...(fork && { fork }),
  };
  // A turn that is about to begin has its clone on the old branch.
  ticket.epoch += 1;
}
