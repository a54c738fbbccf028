import { isReleased } from '../../domain/inbox.ts';
import type { Strength } from '../../domain/mandate.ts';
import type { Standing } from '../../domain/person.ts';
import type { Db } from '../../ledger/database.ts';
import { readHoldings } from '../../ledger/holdings.ts';
import { policyHistory, readThrough } from '../../ledger/policies.ts';
import { type TriggerRow, triggersBefore } from '../../ledger/triggers.ts';
import type { FilePolicy } from '../../policy/file-policy.ts';
import { classifyCandidate, gate } from '../../policy/gate.ts';
import type { Policy } from '../../policy/policy.ts';
import { groupsInPolicy, type Recorded, standingUnder } from '../access/standings.ts';
import type { Page, PageRequest } from './paging.ts';
import { type RepositoryFilter, repositoryLabels } from './repositories.ts';
import { triggerHeadline } from './triggers.ts';

/** A recorded trigger to which another policy would give another strength than the one in force does. */
export interface Difference {
  readonly url: string;
  readonly repository: string | null;
  readonly trigger: string;
  readonly headline: string;
  readonly before: Strength | 'ignored';
  readonly after: Strength | 'ignored';
  readonly reason: string;
  /** False where it turns on a team or permission that the record does not show. */
  readonly certain: boolean;
}

/**
 * Reads triggers, newest first, until it has a page of differences or has tried `mostTried`.
 * It asks neither a model nor a source.
 */
export async function tryPolicy(
  db: Db,
  tried: FilePolicy,
  { limit, before = Number.MAX_SAFE_INTEGER }: PageRequest,
  repositories?: RepositoryFilter,
  mostTried = 2000,
): Promise<Page<Difference>> {
  const history = await policyHistory(db, Number.MAX_SAFE_INTEGER);
  const versions = new Map<string | null, FilePolicy>(
    history.map(({ version, policy }) => [version, policy]),
  );
  const label = await repositoryLabels(db);
  const inForce = history[0]?.policy ?? tried;

  async function differenceAt(row: TriggerRow): Promise<Difference | undefined> {
    if (!metTheGate(row)) return undefined;
    const holdings = await readHoldings(db, row.id);
    if (holdings.length > 0 && !isReleased(holdings)) return undefined;
    const there = (policy: FilePolicy): Promise<Policy> =>
      readThrough(db, policy, row.repository ?? undefined);
    const recorded = versions.get(row.policy_version);
    const then = { standing: row.standing, policy: recorded && (await there(recorded)) };
    const difference = policyDifference(
      row,
      isReleased(holdings),
      then,
      await there(inForce),
      await there(tried),
    );
    return difference && { ...difference, repository: row.repository && label(row.repository) };
  }

  const rows = await triggersBefore(db, before, mostTried + 1, repositories);
  const items: Difference[] = [];
  let last = before;
  for (const row of rows.slice(0, mostTried)) {
    const difference = await differenceAt(row);
    if (difference && items.length === limit) return { items, next: last };
    if (difference) items.push(difference);
    last = row.seq;
  }
  return { items, next: rows.length > mostTried ? last : null };
}

function metTheGate({ disposition }: TriggerRow): boolean {
  return disposition === 'filtered' || disposition === 'judging' || disposition === 'decided';
}

function policyDifference(
  row: TriggerRow,
  returned: boolean,
  then: Recorded,
  inForce: Policy,
  tried: Policy,
): Omit<Difference, 'repository'> | undefined {
  const verdict = (
    standing: Standing,
    policy: Policy,
  ): { strength: Strength | 'ignored'; reason: string } => {
    const candidate = classifyCandidate(row.body, standing, returned);
    const admittance = candidate && gate(candidate, standing, policy);
    return { strength: admittance?.strength ?? 'ignored', reason: admittance?.reason ?? '' };
  };
  const cases = standingsToCompare(row, then, inForce, tried).map(([now, next]) => ({
    before: verdict(now, inForce),
    after: verdict(next, tried),
  }));
  const differing = cases.filter(({ before, after }) => before.strength !== after.strength);
  const [first] = differing;
  return (
    first && {
      url: row.url,
      trigger: row.id,
      headline: triggerHeadline(row.body),
      before: first.before.strength,
      after: first.after.strength,
      reason: first.after.reason,
      certain: differing.length === cases.length,
    }
  );
}

/** Each pair of standings that the sender may have, under the policy in force and under the one tried. */
function standingsToCompare(
  { body }: TriggerRow,
  then: Recorded,
  inForce: Policy,
  tried: Policy,
): [Standing, Standing][] {
  if (body.kind !== 'message') return [['nobody', 'nobody']];
  const [now, next] = [inForce, tried].map((policy) => standingUnder(policy, body.sender, then));
  const either: Standing[] = ['outsider', 'allowed'];
  const sameGroups = groupsInPolicy(inForce).sort().join() === groupsInPolicy(tried).sort().join();
  if (!now && !next && sameGroups) return either.map((standing) => [standing, standing]);
  return (now ? [now] : either).flatMap((one) =>
    (next ? [next] : either).map((other): [Standing, Standing] => [one, other]),
  );
}
