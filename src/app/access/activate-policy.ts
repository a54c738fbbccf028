import { isDeepStrictEqual } from 'node:util';
import type { Standing } from '../../domain/person.ts';
import { stageOf } from '../../domain/stage.ts';
import { apply } from '../../ledger/apply-event.ts';
import { requeueEvals } from '../../ledger/evals.ts';
import { unpinAllBut } from '../../ledger/logins.ts';
import { addPolicy, policyHistory } from '../../ledger/policies.ts';
import { openRequesters, type Requester, setRequesterStanding } from '../../ledger/requesters.ts';
import { currentTicket } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { changesFor } from '../../policy/mandate.ts';
import type { Policy } from '../../policy/policy.ts';
import type { RepositoryContext } from '../context.ts';
import { personKey, standingOf } from './standings.ts';

/** Puts a policy in force, unless it is already, and gives its version. It commits together with its notices. */
export async function activatePolicy(repo: RepositoryContext, policy: Policy): Promise<string | undefined> {
  const { ledger } = repo;
  const [previous] = await policyHistory(ledger.db, 1);
  if (!previous) return ledger.transact((tx) => addPolicy(tx, policy));
  await unpinAllBut(
    ledger.db,
    policy.allow.filter((entry) => previous.policy.allow.includes(entry)),
  );
  if (isDeepStrictEqual(previous.policy, policy)) return undefined;

  const standings = new Map<string, Standing>();
  for (;;) {
    const outcome = await ledger.transact((tx) => commit(repo, tx, previous.policy, policy, standings));
    if (typeof outcome === 'string') return outcome;
    for (const { mandate, standing } of outcome) {
      // A narrower policy must not wait for a source that is down. The requester is looked up again later.
      const today = await standingOf(repo, mandate.requester, policy).catch(() => standing);
      standings.set(personKey(mandate.requester), today);
    }
  }
}

/** Gives the new version or, having changed nothing, the requesters who must be looked up first. */
async function commit(
  { forge }: RepositoryContext,
  tx: Tx,
  before: Policy,
  after: Policy,
  standings: ReadonlyMap<string, Standing>,
): Promise<string | Requester[]> {
  const requesters = await openRequesters(tx.db);
  const byPerson = new Map(requesters.map((each) => [personKey(each.mandate.requester), each]));
  const unknown = [...byPerson].filter(([key]) => !standings.has(key)).map(([, each]) => each);
  if (unknown.length > 0) return unknown;

  const version = await addPolicy(tx, after);
  await requeueEvals(tx, version);
  const mergeRuleChanged = !isDeepStrictEqual([before.merge, before.allow], [after.merge, after.allow]);
  for (const { ticket, mandate, standing: was } of requesters) {
    const standing = standings.get(personKey(mandate.requester)) ?? was;
    if (standing !== was) await setRequesterStanding(tx, ticket, mandate, standing);
    const changes = changesFor(
      mandate,
      { policy: before, standing: was },
      { policy: after, standing },
      forge.workflowFiles,
    );
    // A notice with no changes wakes no worker, and only has the merge considered again.
    const mayMerge =
      after.merge.auto && mergeRuleChanged && stageOf(await currentTicket(tx, ticket)) === 'review';
    if (changes.length > 0 || mayMerge)
      await apply(tx, ticket, `policy/${version}`, { kind: 'policyChanged', version, changes });
  }
  return version;
}
