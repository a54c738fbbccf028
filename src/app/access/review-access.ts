// Access changes on the forge, and no event says so. It is therefore looked up again from time to time.
import type { Mandate } from '../../domain/mandate.ts';
import type { Standing } from '../../domain/person.ts';
import { forgeNames } from '../../domain/repository.ts';
import { noteHolder } from '../../ledger/logins.ts';
import { policyInForce } from '../../ledger/policies.ts';
import { repositoriesWithOpenTickets } from '../../ledger/repositories.ts';
import { openRequesters, setRequesterStanding } from '../../ledger/requesters.ts';
import { loginsOn } from '../../policy/file-policy.ts';
import type { AppContext, RepositoryContext } from '../context.ts';
import { tellOfPolicy } from './policy-notice.ts';
import { personKey, lookUpStanding } from './standings.ts';

/** Each look-up may be a request, so their number must not grow with the repositories. */
const repositoriesPerRound = 10;

/** Pins each allowed login to its account, or finds that it has changed hands. */
export async function reviewLogins({ ledger, repositories }: AppContext): Promise<void> {
  const { policy } = await policyInForce(ledger.db);
  for (const name of forgeNames) {
    // Logins are the forge's, so any of its repositories can ask.
    const any = repositories.served(name).find(({ state }) => state === 'served');
    if (!any) continue;
    for (const login of loginsOn(name, policy)) {
      const id = await repositories.of(any.key).forge.idOf?.(login);
      if (id !== undefined) await noteHolder(ledger.db, name, login, id);
    }
  }
}

/** Gives one round of `reviewRequesters`, in which the repositories with open tickets take turns. */
export function requesterReviewer({ ledger, repositories }: AppContext): () => Promise<void> {
  let last = '';
  return async () => {
    const keys = (await repositoriesWithOpenTickets(ledger.db))
      .filter(({ state }) => state === 'served')
      .map(({ key }) => key)
      .sort();
    const inTurn = [...keys.filter((key) => key > last), ...keys.filter((key) => key <= last)];
    for (last of inTurn.slice(0, repositoriesPerRound)) await reviewRequesters(repositories.of(last));
  };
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
      standings.set(key, await lookUpStanding(repo, requester, policy).catch(() => undefined));
    return standings.get(key);
  }

  for (const requester of await openRequesters(ledger.db, repo.key)) {
    const standing = await today(requester.mandate);
    if (!standing || standing === requester.standing) continue;
    await ledger.transact(async (tx) => {
      if ((await repo.policy(tx.db)).version !== version) return;
      if (await setRequesterStanding(tx, requester.ticket, requester.mandate, standing))
        await tellOfPolicy(tx, requester, { before: policy, after: policy, standing });
    });
  }
}
