import { isDeepStrictEqual } from 'node:util';
import type { Mandate } from '../domain/mandate.ts';
import type { Standing } from '../domain/person.ts';
import { stageOf } from '../domain/stage.ts';
import { apply } from '../ledger/applying.ts';
import { requeueEvals } from '../ledger/evals.ts';
import { addPolicy, policyHistory } from '../ledger/policies.ts';
import { currentTicket, mandateOf, openTicketIds } from '../ledger/tickets.ts';
import type { Tx } from '../ledger/transaction.ts';
import { readTrigger } from '../ledger/triggers.ts';
import { changesFor } from '../policy/mandate.ts';
import type { Policy } from '../policy/policy.ts';
import type { Control } from './control.ts';
import { personKey, standingOf } from './standings.ts';

type Standings = Map<string, { before: Standing; after: Standing }>;

/** Puts a policy in force, unless it is already, and gives its version. It commits together with its notices. */
export async function adoptPolicy(control: Control, policy: Policy): Promise<string | undefined> {
  const { ledger } = control;
  const [previous] = await policyHistory(ledger.db, 1);
  if (!previous) return ledger.transact((tx) => addPolicy(tx, policy));
  if (isDeepStrictEqual(previous.policy, policy)) return undefined;

  const standings: Standings = new Map();
  for (;;) {
    const outcome = await ledger.transact((tx) => commit(tx, previous.policy, policy, standings));
    if (typeof outcome === 'string') return outcome;
    for (const mandate of outcome) {
      // A narrower policy must not wait for a source that is down. Resuming checks the requester again.
      const recorded = (await readTrigger(ledger.db, mandate.trigger)).standing ?? 'nobody';
      const under = (each: Policy): Promise<Standing> =>
        standingOf(control, mandate.requester, each).catch(() => recorded);
      standings.set(personKey(mandate.requester), {
        before: await under(previous.policy),
        after: await under(policy),
      });
    }
  }
}

/** Gives the new version or, having changed nothing, one mandate of each requester who must be looked up first. */
async function commit(
  tx: Tx,
  before: Policy,
  after: Policy,
  standings: Standings,
): Promise<string | Mandate[]> {
  const unknown = new Map<string, Mandate>();
  const affected = new Map<string, string[]>();
  for (const id of await openTicketIds(tx.db)) {
    const mandate = await mandateOf(tx.db, id);
    const standing = standings.get(personKey(mandate.requester));
    if (!standing) unknown.set(personKey(mandate.requester), mandate);
    else {
      const was = { policy: before, standing: standing.before };
      affected.set(id, changesFor(mandate, was, { policy: after, standing: standing.after }));
    }
  }
  if (unknown.size > 0) return [...unknown.values()];

  const version = await addPolicy(tx, after);
  await requeueEvals(tx, version);
  const mergeRuleChanged = !isDeepStrictEqual([before.merge, before.allow], [after.merge, after.allow]);
  for (const [id, changes] of affected) {
    // A notice with no changes wakes no worker, and only has the merge considered again.
    const mayMerge =
      after.merge.auto && mergeRuleChanged && stageOf(await currentTicket(tx, id)) === 'review';
    if (changes.length > 0 || mayMerge)
      await apply(tx, id, `policy/${version}`, { kind: 'policyChanged', version, changes });
  }
  return version;
}
