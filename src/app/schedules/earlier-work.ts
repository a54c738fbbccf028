// A schedule has one open ticket and one open pull request at a time. The router never learns of that: it reads the
// instruction, and these turn what it grants into more work on what is there.
import type { Mandate } from '../../domain/mandate.ts';
import { openPull } from '../../domain/pulls.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import { type Firing, firingIn, isFiringTrigger, obstacleIn } from '../../domain/schedule.ts';
import type { PullRequest } from '../../domain/thread.ts';
import { ticketOfSchedule } from '../../ledger/firing-results.ts';
import {
  findFiring,
  findSchedule,
  keepResult,
  lastStarted,
  unfollowedPulls,
} from '../../ledger/schedules.ts';
import { readMandates } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { readTrigger } from '../../ledger/triggers.ts';
import type { Discussion } from '../../platforms/source.ts';
import type { Decision, Grant } from '../../policy/decision.ts';
import { triggerText } from '../../prompts/index.ts';
import type { RepositoryContext } from '../context.ts';
import { nothingIfGone } from '../failures.ts';

export type EarlierWork =
  /** It is not to begin: the schedule is gone, or has run since, if only in a time that a restored ledger has forgotten. */
  | { readonly kind: 'done'; readonly reason: string }
  /** An open pull request of the schedule's that no ticket looks after: its own was stopped, or is forgotten. */
  | { readonly kind: 'left'; readonly pull: PullRequest }
  | { readonly kind: 'none' };

/** The run that opened this pull request, if a schedule's did. */
export function firingDescribedIn(discussion: Discussion | undefined): Firing | undefined {
  const description = discussion?.posts[0];
  return description?.own ? firingIn(description.text) : undefined;
}

export async function earlierWork(repo: RepositoryContext, { schedule, time }: Firing): Promise<EarlierWork> {
  const { db } = repo.ledger;
  if (!(await findSchedule(db, schedule)))
    return { kind: 'done', reason: 'The schedule was taken out of the settings before this run began.' };
  if ((await lastStarted(db, schedule))?.time !== time)
    return { kind: 'done', reason: 'A later run of the schedule has taken its place.' };
  for (const { id, url } of await unfollowedPulls(db, repo.key, time)) {
    const discussion = await repo.forge.read(id).catch(nothingIfGone);
    const forgotten = firingDescribedIn(discussion);
    if (forgotten?.schedule !== schedule) continue;
    if (forgotten.time >= time)
      return { kind: 'done', reason: `It ran in a time that the ledger has forgotten: ${url}` };
    if (discussion?.thread.pull?.state === 'open') return { kind: 'left', pull: discussion.thread.pull };
  }
  const ticket = await ticketOfSchedule(db, schedule);
  const left = ticket?.outcome && ticket.repository === repo.key ? openPull(ticket) : undefined;
  // Nothing has watched it since.
  const pull = left && (await repo.forge.pull(left.thread).catch(nothingIfGone));
  return pull?.state === 'open' ? { kind: 'left', pull } : { kind: 'none' };
}

/** The schedule's open ticket is looked at again, since it may have moved while the router thought. */
export async function decisionOnFiring(
  tx: Tx,
  firing: Firing,
  repository: RepositoryKey,
  decision: Decision,
): Promise<Decision> {
  const ticket = await ticketOfSchedule(tx.db, firing.schedule);
  if (decision.kind !== 'accept' || ticket?.repository !== repository || ticket.outcome) return decision;
  const obstacle = obstacleIn(ticket);
  const row = await findFiring(tx.db, firing);
  if (obstacle) {
    if (row) await keepResult(tx, row, obstacle);
    return { kind: 'ignore', reason: obstacle.detail };
  }
  const { grant, reason } = decision;
  const mandates = await readMandates(tx.db, ticket.id);
  const instruction = row?.trigger && triggerText((await readTrigger(tx.db, row.trigger)).body);
  const isChanged = mandates.findLast(({ trigger }) => isFiringTrigger(trigger))?.request !== instruction;
  // Work for another branch cannot join this pull request. Where the words are the same, a router may just not have named it.
  if (grant.base !== mandates.at(-1)?.base && (isChanged || grant.base !== undefined)) return decision;
  const limits = limitsOfRun(grant, mandates, isChanged);
  return { kind: 'extend', reason, ticket: ticket.id, grant: { ...grant, ...limits } };
}

/** What is undefined stays as the ticket has it. A changed instruction takes back the limits of the old one, but never a person's. */
function limitsOfRun(
  { paths, merge }: Grant,
  mandates: readonly Mandate[],
  isChanged: boolean,
): Pick<Grant, 'paths' | 'merge'> {
  const byPerson = mandates.findLast(({ trigger }) => !isFiringTrigger(trigger));
  if (isChanged && !byPerson) return { paths: paths ?? [], merge: merge ?? true };
  return { paths: byPerson?.paths.length ? undefined : paths, merge: merge === false ? false : undefined };
}
