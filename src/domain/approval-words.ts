// What Steward says about plans and approvals. `recognise` in reply-templates.ts knows how each reply starts.
import { type Approval, type ApprovedPlan, type ProposedPlan, approvalSubject } from './approval.ts';
import { code } from './markdown.ts';
import { paragraphs } from './reply-templates.ts';
import type { Ticket } from './ticket.ts';

/** A longer one could be cut by a forge or a chat, and nobody can approve what they cannot read. */
export const longestPlan = 16_000;

const howToAnswer = 'Mention me with `approve` to have it carried out, or tell me what to change.';

export function planNotice({ id }: Ticket, { number, text }: ProposedPlan): string {
  const replaces =
    number > 1 ? ` It replaces plan ${number - 1}, so an earlier approval does not count.` : '';
  return paragraphs(
    `${id} waits for an approval of plan ${number}, and pushes nothing until then.${replaces} ${howToAnswer}`,
    text,
  );
}

/** Reads a notice back after a restore. */
export function planIn(notice: string): ProposedPlan | undefined {
  const [opening, number] = /^T-\d+ waits for an approval of plan (\d{1,6}),.*\s+/.exec(notice) ?? [];
  return opening ? { number: Number(number), text: notice.slice(opening.length).trim() } : undefined;
}

/** The plan whose notice a person quotes. */
export function planNamedIn(quote: string): number | undefined {
  const [, number] = /waits for an approval of plan (\d{1,6}),/.exec(quote) ?? [];
  return number === undefined ? undefined : Number(number);
}

export const planStands = ({ id }: Ticket, { number }: ProposedPlan): string =>
  `Plan ${number} of ${id} stands as it is. ${howToAnswer}`;

export const planInPull = ({ text, by }: ApprovedPlan): string =>
  paragraphs(`### The plan${by === undefined ? ' that was approved' : `, as ${code(by)} approved it`}`, text);

export const planMissing =
  'The agent keeps handing in commits, but no plan for them is approved, so nothing was pushed.';

export const approved = (ticket: Ticket, approval: Approval): string =>
  `Approved for ${ticket.id}: ${approvalSubject(approval)}.`;

export function nothingToApprove({ id, approval, approvedPlan, needsPlan }: Ticket): string {
  if (approval?.subject === 'size' && approval.isGiven) return `${id} is approved already.`;
  const notWaiting = `${id} is not waiting for an approval.`;
  if (needsPlan) return `${notWaiting} Its plan is still to come.`;
  return approvedPlan && !approval
    ? `${notWaiting} Plan ${approvedPlan.number} is approved already.`
    : notWaiting;
}

export const approvedAnother = ({ id }: Ticket, approval: Approval, named: number): string =>
  `${id} is not approved, since it waits for an approval of ${approvalSubject(approval)}, not of plan ${named}.`;

export const approvedTooEarly = ({ id }: Ticket, approval: Approval): string =>
  `${id} is not approved, since this was written before I asked about ${approvalSubject(approval)}. ` +
  'If you approve of that, say so again.';

export const approvedUnseen = ({ id }: Ticket, approval: Approval): string =>
  `${id} is not approved, since my question about ${approvalSubject(approval)} cannot be seen from here. ` +
  'Approve where I asked it, or have my operator run `steward approve`.';

export const approvedAltered = ({ id }: Ticket, approval: Approval): string =>
  `${id} is not approved, since my comment with ${approvalSubject(approval)} was edited or deleted. ` +
  'I am posting the plan again. Approve that if you agree, or tell me what to change.';

export const approvedByOldButton = ({ id }: Ticket, approval: Approval): string =>
  `${id} is not approved, since that button belongs to an earlier question. It now waits for an approval of ${approvalSubject(approval)}.`;
