// Access changes on the forge, and no event says so. It is therefore looked up again from time to time.
import type { Mandate } from '../../domain/mandate.ts';
import type { Standing } from '../../domain/person.ts';
import { apply } from '../../ledger/apply-event.ts';
import { noteHolder } from '../../ledger/logins.ts';
import { openRequesters, setRequesterStanding } from '../../ledger/requesters.ts';
import { changesFor } from '../../policy/mandate.ts';
import type { RepositoryContext } from '../context.ts';
import { personKey, standingOf } from './standings.ts';

/** Pins each allowed login to its account, or finds that it has changed hands. */
export async function reviewLogins(repo: RepositoryContext): Promise<void> {
  const { ledger, sources } = repo;
  const { policy } = await repo.policy(ledger.db);
  for (const source of sources.values()) {
    for (const login of policy.allow.filter((entry) => !entry.includes(':'))) {
      const id = await source.idOf?.(login);
      if (id !== undefined) await noteHolder(ledger.db, source.name, login, id);
    }
  }
}

/** Gives the open tickets of someone who has lost access the notice that a change of policy would. */
export async function reviewRequesters(repo: RepositoryContext): Promise<void> {
  const { ledger } = repo;
  const { policy, version } = await repo.policy(ledger.db);
  const standings = new Map<string, Standing | undefined>();
  async function today({ requester }: Mandate): Promise<Standing | undefined> {
    const key = personKey(requester);
    // One person whom their source cannot judge now must not keep the others from being looked up.
    if (!standings.has(key))
      standings.set(key, await standingOf(repo, requester, policy).catch(() => undefined));
    return standings.get(key);
  }

  for (const { ticket, mandate, standing: before } of await openRequesters(ledger.db)) {
    const standing = await today(mandate);
    if (!standing || standing === before) continue;
    await ledger.transact(async (tx) => {
      if ((await repo.policy(tx.db)).version !== version) return;
      if (!(await setRequesterStanding(tx, ticket, mandate, standing))) return;
      const changes = changesFor(
        mandate,
        { policy, standing: before },
        { policy, standing },
        repo.forge.workflowFiles,
      );
      if (changes.length > 0) await apply(tx, ticket, undefined, { kind: 'policyChanged', changes });
    });
  }
}
