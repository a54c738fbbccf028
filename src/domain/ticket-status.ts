// How a ticket describes itself in the Temporal UI.
import { approvalSubject } from './approval.ts';
import type { Mandate } from './mandate.ts';
import { code, oneLine } from './markdown.ts';
import { openPull } from './pulls.ts';
import type { Caption } from './signal.ts';
import { type Stage, stageOf } from './stage.ts';
import { pullLabel } from './thread.ts';
import type { Outcome, Ticket } from './ticket.ts';

/** The answer to the query `status`, and the result of a ticket's workflow. */
export interface TicketStatus {
  readonly outcome: Outcome | null;
  readonly stage: Stage;
  /** Null while it works, and once it has ended. */
  readonly waiting: string | null;
  readonly title: string;
  readonly requester: string;
  /** The URL of the message that asked for it. */
  readonly request: string;
  readonly pullRequests: readonly string[];
}

export function ticketStatus(ticket: Ticket, request: string): TicketStatus {
  const waiting = waitingLine(ticket);
  return {
    outcome: ticket.outcome,
    stage: stageOf(ticket),
    waiting: waiting && oneLine(waiting, 120),
    title: ticket.title,
    requester: ticket.requester.login,
    request,
    pullRequests: ticket.pulls.map(({ url }) => url),
  };
}

function waitingLine(ticket: Ticket): string | null {
  const pull = openPull(ticket);
  switch (stageOf(ticket)) {
    case 'working':
    case 'ended':
      return null;
    case 'queued':
      return ticket.awaitsModel ? 'Waiting for the model' : 'Waiting for a free worker';
    case 'question':
      return `Waiting for an answer: ${ticket.question ?? ''}`;
    case 'approval':
      return `Waiting for an approval of ${ticket.approval ? approvalSubject(ticket.approval) : ''}`;
    case 'blocked':
      if (ticket.awaitsRepository) return `Blocked, waiting for its repository: ${ticket.awaitsRepository}`;
      return `Blocked, waiting for ${ticket.hold?.until ? 'the next day' : 'a retry'}: ${ticket.hold?.reason ?? ''}`;
    case 'failed':
      return `Failed, waiting for a retry: ${ticket.hold?.reason ?? ''}`;
    case 'review':
      return `Waiting for a review of pull request ${pull ? pullLabel(pull) : ''}`;
    case 'idle':
      return 'Waiting for a message or a job';
  }
}

export function describeMandate({ strength, scope, paths, merge, base, planFirst }: Mandate): string {
  const terms = [
    strength,
    ...(base === undefined ? [] : [`into ${base}`]),
    ...(paths.length > 0 ? [`only ${paths.join(' ')}`] : []),
    ...(planFirst ? ['plan first'] : []),
    ...(merge ? [] : ['no merge']),
  ];
  return `Mandate (${terms.join(', ')}): ${scope}`;
}

/** People's and models' words are put in code spans, so that they stay text. */
export function statusCaption({ title, requester, request, pullRequests }: TicketStatus): Caption {
  const lines = [
    `Asked by ${code(requester)} in ${link(request)}`,
    ...pullRequests.map((url) => `Pull request ${link(url)}`),
  ];
  return { summary: code(oneLine(title, 90)), details: lines.join('\n\n') };
}

export function currentDetails(status: TicketStatus): string {
  const { outcome, stage, waiting } = status;
  const state = outcome ? `Ended as **${outcome}**` : `**${stage}**${waiting ? ` ${code(waiting)}` : ''}`;
  return `${state}\n\n${statusCaption(status).details}`;
}

function link(url: string): string {
  return /^https?:\/\/[^\s<>]+$/.test(url) ? `<${url}>` : code(url);
}
