import type { Delivery } from './delivery.ts';
import { code } from './markdown.ts';
import type { Address } from './thread.ts';
import type { Ticket } from './ticket.ts';

/** What a ticket has asked a person to `approve`. It has one notice, and anything that replaces it has another. */
export type Approval = SizeApproval | PlanApproval;

/** What a worker means to do. A ticket's plans are numbered from 1. */
export interface ProposedPlan {
  readonly number: number;
  readonly text: string;
}

export interface ApprovedPlan extends ProposedPlan {
  /** Absent where a restored ledger has forgotten who. */
  readonly by?: string;
}

export interface PlanApproval extends ProposedPlan {
  readonly subject: 'plan';
}

export interface SizeApproval {
  readonly subject: 'size';
  /** It has passed the check and every other limit. */
  readonly delivery: Delivery;
  readonly excesses: readonly string[];
  /** What it was measured against. */
  readonly base: string;
  /** Where the person wrote who set the work off. */
  readonly asker: Address | null;
  /** The work goes on as soon as the worker has nothing left to read. */
  readonly isGiven: boolean;
}

/** The commit that the worker handed in, whatever the host has since put in its place. */
export const handedInCommit = ({ original, commit }: Delivery): string => original ?? commit;

/** Completes "approval of". */
export const approvalSubject = (approval: Approval): string =>
  approval.subject === 'plan'
    ? `plan ${approval.number}`
    : `the size of commit ${code(handedInCommit(approval.delivery).slice(0, 7))}`;

export const describeApproval = (approval: Approval): string =>
  `Approval of ${approvalSubject(approval)}.${approval.subject === 'plan' ? `\n\n${approval.text}` : ` ${approval.excesses.join(' ')}`}`;

export const pendingPlan = ({ approval }: Pick<Ticket, 'approval'>): PlanApproval | undefined =>
  approval?.subject === 'plan' ? approval : undefined;

export const pendingSize = ({ approval }: Pick<Ticket, 'approval'>): SizeApproval | undefined =>
  approval?.subject === 'size' ? approval : undefined;
