import type { Mandate } from '../../domain/mandate.ts';
import { asLastPolled, openPull } from '../../domain/pulls.ts';
import { pullLabel, type Thread } from '../../domain/thread.ts';
import type { Pull, Subscription, Ticket } from '../../domain/ticket.ts';
import { isoTime } from '../../domain/time.ts';
import { workflowIds } from '../../domain/workflow-ids.ts';
import type { Db } from '../../ledger/database.ts';
import { eventsOfKinds } from '../../ledger/events.ts';
import { readFact } from '../../ledger/facts.ts';
import { readTicketRow } from '../../ledger/ticket-lists.ts';
import { readMandate, readMandates } from '../../ledger/tickets.ts';
import { findThread, readTrigger, skippedOn } from '../../ledger/triggers.ts';
import { readAccountUsage } from '../../ledger/usage.ts';
import { ticketNamed } from './find-by-name.ts';
import type { PageRequest } from './paging.ts';
import { queryReplies, type ReplyView } from './replies.ts';
import { repositoryLabels } from './repositories.ts';
import { summariseTicket, type TicketSummary } from './tickets.ts';
import { type Request, type TimelineEntry, queryTimeline } from './timeline.ts';

/** All that is recorded of one ticket. Its lists run oldest first. */
export interface Chain
  extends TicketSummary, Pick<Ticket, 'assignments' | 'turns' | 'report' | 'revoked' | 'approvedPlan'> {
  readonly request: Request;
  /** The one in force, and those that it succeeded. */
  readonly mandate: MandateView;
  readonly earlierMandates: MandateView[];
  readonly branch: string;
  readonly stoppedBy: string | null;
  readonly jobs: { id: string; command: string }[];
  readonly threads: (Subscription & { url: string | null })[];
  readonly skipped: Awaited<ReturnType<typeof skippedOn>>;
  readonly pullRequests: PullView[];
  readonly checks: { commit: string; command: string; passed: boolean; output: string; at: string }[];
  /** Why the merge rule last left its open pull request alone. */
  readonly notMerged: string | null;
  /** The revision of each turn. */
  readonly promptRevisions: number[];
  /** The ids of the notes of each turn. */
  readonly memories: (readonly string[])[];
  readonly replies: ReplyView[];
  /** The newest events. The page before `timelineNext` has older ones. */
  readonly timeline: TimelineEntry[];
  readonly timelineNext: number | null;
  readonly temporalUrl: string | null;
}

export type MandateView = Omit<Mandate, 'requester' | 'discussion' | 'candidate'> & {
  readonly requester: string;
};
export type PullView = Pick<
  Pull,
  'number' | 'url' | 'head' | 'state' | 'branch' | 'openedByTicket' | 'label'
>;

export async function queryChain(db: Db, name: string, events: PageRequest = { limit: 100 }): Promise<Chain> {
  const { id } = await ticketNamed(db, name);
  const row = await readTicketRow(db, id);
  const ticket = row.body;
  const mandate = await readMandate(db, id);
  const mandates = await readMandates(db, id);
  const [first = mandate] = mandates;
  const threadIds = ticket.subscriptions.map(({ thread }) => thread);
  const known = await Promise.all(threadIds.map((thread) => findThread(db, thread)));
  const threads = new Map(known.map((thread) => [thread?.id, thread]));
  const { url, body } = await readTrigger(db, row.trigger);
  const request = {
    url,
    trigger: row.trigger,
    author: first.requester.login,
    text: first.request,
    at: body.at,
  };
  const timeline = await queryTimeline(db, id, { request, mandates }, events);
  const temporalUi = await readFact(db, 'temporalUi');
  return {
    ...summariseTicket(row, await readAccountUsage(db, id), await repositoryLabels(db)),
    request,
    mandate: mandateView(mandate),
    earlierMandates: mandates.slice(0, -1).map(mandateView),
    assignments: ticket.assignments,
    branch: ticket.line.branch,
    turns: ticket.turns,
    report: ticket.report,
    stoppedBy: ticket.stop?.by ?? null,
    revoked: ticket.revoked,
    ...(ticket.approvedPlan && { approvedPlan: ticket.approvedPlan }),
    jobs: ticket.jobs.map(({ id, command }) => ({ id, command })),
    threads: ticket.subscriptions.map((known) => ({ ...known, url: threads.get(known.thread)?.url ?? null })),
    skipped: await skippedOn(db, threadIds),
    pullRequests: ticket.pulls
      .map((pull) => pullView(ticket, pull, threads.get(pull.thread)))
      .sort((a, b) => a.number - b.number),
    ...(await checksAndRevisions(db, id)),
    notMerged: !ticket.outcome && openPull(ticket) ? ticket.merge.refusal : null,
    replies: await queryReplies(db, id),
    timeline: timeline.items.reverse(),
    timelineNext: timeline.next,
    temporalUrl: temporalUi ? `${temporalUi}/workflows/${encodeURIComponent(workflowIds.ticket(id))}` : null,
  };
}

function mandateView({ requester, discussion, candidate, ...mandate }: Mandate): MandateView {
  return { ...mandate, requester: requester.login };
}

function pullView(ticket: Ticket, pull: Pull, thread: Thread | undefined): PullView {
  const { number, url, branch, openedByTicket, head, state } = asLastPolled(ticket, pull, thread);
  return { number, label: pullLabel(pull), url, head, state, branch, openedByTicket };
}

async function checksAndRevisions(
  db: Db,
  ticket: string,
): Promise<Pick<Chain, 'checks' | 'promptRevisions' | 'memories'>> {
  const rows = await eventsOfKinds(db, ticket, ['checked', 'turnBegan']);
  return {
    checks: rows.flatMap(({ body, at }) =>
      body.kind === 'checked'
        ? [{ commit: body.commit, command: body.command, ...body.result, at: isoTime(at) }]
        : [],
    ),
    promptRevisions: rows.flatMap(({ body }) => (body.kind === 'turnBegan' ? [body.promptRevision] : [])),
    memories: rows.flatMap(({ body }) => (body.kind === 'turnBegan' ? [body.memories ?? []] : [])),
  };
}
