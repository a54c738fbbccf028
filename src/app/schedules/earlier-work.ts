// A schedule has one open ticket and one open pull request at a time. The router never learns of that: it reads the
// instruction, and these turn what it grants into more work on what is there.
import { openPull } from '../../domain/pulls.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import { type Firing, firingIn, obstacleIn } from '../../domain/schedule.ts';
import type { PullRequest } from '../../domain/thread.ts';
import { ticketOfSchedule } from '../../ledger/firing-results.ts';
import { findFiring, keepResult, unfollowedPulls } from '../../ledger/schedules.ts';
import type { Tx } from '../../ledger/transaction.ts';
import type { Decision } from '../../policy/decision.ts';
import type { RepositoryContext } from '../context.ts';
import { nothingIfGone } from '../failures.ts';

export type EarlierWork =
  /** The ledger was restored from before this run, or a later one, which has its pull request. */
  | { readonly kind: 'done'; readonly reason: string }
  /** An open pull request of the schedule's that no ticket looks after: its own was stopped, or is forgotten. */
  | { readonly kind: 'left'; readonly pull: PullRequest }
  | { readonly kind: 'none' };

export async function earlierWork(repo: RepositoryContext, { schedule, time }: Firing): Promise<EarlierWork> {
  const { db } = repo.ledger;
  for (const { id, url } of await unfollowedPulls(db, repo.key, time)) {
    const { thread, posts } = (await repo.forge.read(id).catch(nothingIfGone)) ?? {};
    const forgotten = posts?.[0]?.own ? firingIn(posts[0].text) : undefined;
    if (forgotten?.schedule !== schedule) continue;
    if (forgotten.time >= time)
      return { kind: 'done', reason: `It ran in a time that the ledger has forgotten: ${url}` };
    if (thread?.pull?.state === 'open') return { kind: 'left', pull: thread.pull };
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
  if (obstacle) {
    const row = await findFiring(tx.db, firing);
    if (row) await keepResult(tx, row, obstacle);
    return { kind: 'ignore', reason: obstacle.detail };
  }
  const { grant, reason } = decision;
  // A person may have forbidden the merge since, and a run does not take that back.
  const merge = grant.merge === false ? false : undefined;
  return { kind: 'extend', reason, ticket: ticket.id, grant: { ...grant, merge } };
}
