// People rename, delete and retarget a base and rewrite branches while a ticket waits, so each use reads them again.
import type { BranchSpec } from '../../domain/change.ts';
import { openPull } from '../../domain/pulls.ts';
import type { PullRequest } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { MissingBranch } from '../../git/errors.ts';
import { apply } from '../../ledger/apply-event.ts';
import { readMandate } from '../../ledger/tickets.ts';
import { allowedBases } from '../../policy/bases.ts';
import type { RepositoryContext } from '../context.ts';

/** The pull request that a push would go to. A ledger from a backup may not know the one that the branch has. */
export async function currentPull(
  { forge }: RepositoryContext,
  ticket: Ticket,
): Promise<PullRequest | undefined> {
  const tracked = openPull(ticket) ?? ticket.pulls.findLast((pull) => !pull.past);
  if (tracked) return forge.pull(tracked.thread);
  return ticket.line.fork ? undefined : (await forge.findPull(ticket.line.branch))?.pull;
}

/** The known base stands while the forge cannot be asked, since git may work all the same. */
export async function currentBase({ forge }: RepositoryContext, ticket: Ticket): Promise<string> {
  const pull = openPull(ticket);
  try {
    if (pull) return (await forge.pull(pull.thread)).base;
    return ticket.pulls.length === 0 && !ticket.isBaseAsked ? await forge.defaultBranch() : ticket.line.base;
  } catch {
    return ticket.line.base;
  }
}

/**
 * Works on the ticket's branch with this base. If that is gone, its pull request's replaces it, or else the default
 * branch, unless the request named the base.
 */
export async function onBranch<T>(
  repo: RepositoryContext,
  ticket: Ticket,
  base: string,
  work: (spec: BranchSpec) => Promise<T>,
): Promise<T> {
  const { ledger, mirror, forge } = repo;
  let recorded = ticket.line.base;
  async function on(name: string): Promise<T> {
    if (name !== recorded) {
      await ledger.transact((tx) => apply(tx, ticket.id, undefined, { kind: 'baseChanged', base: name }));
      recorded = name;
    }
    return work({ ...ticket.line, base: name });
  }

  await mirror.notePushed(ticket.line, pushedHeads(ticket));
  try {
    return await on(base);
  } catch (error) {
    if (!(error instanceof MissingBranch)) throw error;
    const pull = openPull(ticket) && (await currentPull(repo, ticket));
    if (pull?.state === 'open' && pull.base !== base) return on(pull.base);
    if (ticket.isBaseAsked) throw error;
    return on(await forge.defaultBranch());
  }
}

/** Which branches a clone gets beside its own: those that can be a base, and those that it may have to pick from. */
export async function branchesForClone(
  repo: RepositoryContext,
  ticket: string,
): Promise<(name: string) => boolean> {
  const { db } = repo.ledger;
  const isBase = allowedBases((await repo.policy(db)).policy);
  const { earlierPulls = [] } = await readMandate(db, ticket);
  return (name) => isBase(name) || earlierPulls.some(({ branch, fork }) => branch === name && !fork);
}

/** Where the pull requests ended that the ticket has left behind. */
export function finalHeads({ pulls }: Ticket): string[] {
  return pulls.flatMap(({ past, fork, head }) => (past && !fork ? [head] : []));
}

/** What the ledger knows to have been on the remote. Work on a fork was delivered as a patch. */
function pushedHeads({ pulls }: Ticket): string[] {
  return pulls.flatMap(({ fork, head, delivered }) => (fork ? [] : [head, delivered?.commit ?? head]));
}
