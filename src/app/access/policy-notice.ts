import { isDeepStrictEqual } from 'node:util';
import type { Standing } from '../../domain/person.ts';
import { stageOf } from '../../domain/stage.ts';
import { apply } from '../../ledger/apply-event.ts';
import type { Requester } from '../../ledger/requesters.ts';
import { currentTicket } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { workflowFilePatterns } from '../../platforms/conventions.ts';
import { changesFor } from '../../policy/mandate.ts';
import type { Policy } from '../../policy/policy.ts';
import { applyPlanRule } from './plan-rule.ts';

export interface PolicyChange {
  /** Both as the ticket's repository reads them. */
  readonly before: Policy;
  readonly after: Policy;
  /** The requester's, if it was looked up again. */
  readonly standing?: Standing;
  /** Only if the file has changed. */
  readonly version?: string;
}

/** Gives an open ticket a notice, if the change concerns it. */
export async function tellOfPolicy(
  tx: Tx,
  { ticket, repository, mandate, standing: was }: Requester,
  { before, after, standing = was, version }: PolicyChange,
): Promise<void> {
  await applyPlanRule(tx, ticket, after);
  const changes = changesFor(
    mandate,
    { policy: before, standing: was },
    { policy: after, standing },
    workflowFilePatterns(repository),
  );
  // A notice with no changes wakes no worker, and only has the merge considered again.
  const mayMerge =
    after.merge.auto &&
    !isDeepStrictEqual([before.merge, before.allow], [after.merge, after.allow]) &&
    stageOf(await currentTicket(tx, ticket)) === 'review';
  if (changes.length > 0 || mayMerge)
    await apply(tx, ticket, version && `policy/${version}`, { kind: 'policyChanged', version, changes });
}
