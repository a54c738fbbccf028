import type { Delivery } from './delivery.ts';
import { code } from './markdown.ts';
import type { Address } from './thread.ts';

/** What a ticket has asked a person to `approve`. It has one notice, and anything that replaces it has another. */
export interface Approval {
  readonly subject: 'size';
  /** It has passed the check and every other limit. */
  readonly delivery: Delivery;
  readonly excesses: readonly string[];
  /** Where the person wrote who set the work off. */
  readonly asker: Address | null;
  /** The work goes on as soon as the worker has nothing left to read. */
  readonly isGiven: boolean;
}

/** The commit that the worker handed in, whatever the host has since put in its place. */
export const handedInCommit = ({ original, commit }: Delivery): string => original ?? commit;

/** Completes "approval of". */
export const subjectOf = ({ delivery }: Approval): string =>
  `the size of commit ${code(handedInCommit(delivery).slice(0, 7))}`;

export const describeApproval = (approval: Approval): string =>
  `Approval of ${subjectOf(approval)}. ${approval.excesses.join(' ')}`;
