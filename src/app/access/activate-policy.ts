import { isDeepStrictEqual } from 'node:util';
import type { Standing } from '../../domain/person.ts';
import { forgeNames, type RepositoryKey } from '../../domain/repository.ts';
import type { Db } from '../../ledger/database.ts';
import { requeueEvals } from '../../ledger/evals.ts';
import { unpinAllBut } from '../../ledger/logins.ts';
import { policyHistory, readThrough } from '../../ledger/policies.ts';
import { isUnserved } from '../../ledger/repositories.ts';
import { openRequesters, type Requester, setRequesterStanding } from '../../ledger/requesters.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { type FilePolicy, loginsOn } from '../../policy/file-policy.ts';
import type { Policy } from '../../policy/policy.ts';
import type { AppContext } from '../context.ts';
import { type PolicyChange, tellOfPolicy } from './policy-notice.ts';
import { changePolicy } from './settings-changes.ts';
import { personKey, lookUpStanding } from './standings.ts';

/** An open ticket whose own repository's policy changes. */
interface Affected {
  readonly requester: Requester;
  readonly change: PolicyChange;
}

/** A person's standing is theirs in one repository. */
const standingKey = ({ repository, mandate }: Requester): string =>
  `${repository} ${personKey(mandate.requester)}`;

/** Puts a file's policy in force, unless it is already, and gives its version. It commits together with its notices. */
export async function activatePolicy(app: AppContext, policy: FilePolicy): Promise<string | undefined> {
  const { ledger } = app;
  const [previous] = await policyHistory(ledger.db, 1);
  if (!previous) return ledger.transact((tx) => changePolicy(tx, undefined, policy));
  for (const forge of forgeNames) {
    const earlier = loginsOn(forge, previous.policy);
    await unpinAllBut(
      ledger.db,
      forge,
      loginsOn(forge, policy).filter((login) => earlier.includes(login)),
    );
  }
  if (isDeepStrictEqual(previous.policy, policy)) return undefined;

  const standings = new Map<string, Standing>();
  for (;;) {
    const outcome = await ledger.transact((tx) => commit(tx, previous.policy, policy, standings));
    if (typeof outcome === 'string') return outcome;
    for (const { requester, change } of outcome) {
      // A narrower policy must not wait for a source that is down. The requester is looked up again later.
      const today = await standingToday(app, requester, change.after).catch(() => requester.standing);
      standings.set(standingKey(requester), today);
    }
  }
}

async function standingToday(
  app: AppContext,
  { repository, mandate, standing }: Requester,
  policy: Policy,
): Promise<Standing> {
  if (await isUnserved(app.ledger.db, repository)) return standing;
  return lookUpStanding(app.repositories.of(repository), mandate.requester, policy);
}

/** Gives the new version or, having changed nothing, the requesters who must be looked up first. */
async function commit(
  tx: Tx,
  before: FilePolicy,
  after: FilePolicy,
  standings: ReadonlyMap<string, Standing>,
): Promise<string | Affected[]> {
  const affected = await affectedTickets(tx.db, before, after);
  const byPerson = new Map(affected.map((each) => [standingKey(each.requester), each]));
  const unknown = [...byPerson].filter(([key]) => !standings.has(key)).map(([, each]) => each);
  if (unknown.length > 0) return unknown;

  const version = await changePolicy(tx, before, after);
  await requeueEvals(tx, version);
  for (const { requester, change } of affected) {
    const standing = standings.get(standingKey(requester)) ?? requester.standing;
    if (standing !== requester.standing)
      await setRequesterStanding(tx, requester.ticket, requester.mandate, standing);
    await tellOfPolicy(tx, requester, { ...change, standing, version });
  }
  return version;
}

async function affectedTickets(db: Db, was: FilePolicy, is: FilePolicy): Promise<Affected[]> {
  const requesters = await openRequesters(db);
  const changes = new Map<RepositoryKey, PolicyChange>();
  for (const key of new Set(requesters.map(({ repository }) => repository))) {
    const [before, after] = [await readThrough(db, was, key), await readThrough(db, is, key)];
    if (!isDeepStrictEqual(before, after)) changes.set(key, { before, after });
  }
  return requesters.flatMap((requester) => {
    const change = changes.get(requester.repository);
    return change ? [{ requester, change }] : [];
  });
}
