// Why a commit may not be pushed as things stand.
import type { Delivery, DeliveryRejection } from '../../domain/delivery.ts';
import { FaultyRepositoryFile } from '../../domain/repository-file.ts';
import { isSizeWaived } from '../../domain/rules/approval.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { Undeliverable } from '../../git/errors.ts';
import type { Inspection } from '../../git/mirror.ts';
import { readMandate } from '../../ledger/tickets.ts';
import { allowedBases } from '../../policy/bases.ts';
import { findBreaches, changesNothing, describeSlips } from '../../policy/limits.ts';
import type { Limits, Policy } from '../../policy/policy.ts';
import { findSizeExcesses, withLines } from '../../policy/size.ts';
import type { RepositoryContext } from '../context.ts';
import { linkedContentRejection, newLfsFiles } from './linked-content.ts';

/** `replaces` is the tip that the commit may take the place of. */
export async function findRejection(
  repo: RepositoryContext,
  ticket: Ticket,
  inspection: Inspection,
  policy: Policy,
  replaces: string | undefined,
): Promise<DeliveryRejection | undefined> {
  const { ledger, forge, redact } = repo;
  const { landed, rewritten, diverged, ownTip, change, slips } = inspection;
  if (landed) return undefined;
  if (rewritten) return { kind: 'rewritten' };
  if (diverged && (ownTip === undefined || ownTip !== replaces)) return { kind: 'diverged' };
  const { paths, base } = await readMandate(ledger.db, ticket.id);
  const wouldOpenPull = !ticket.line.fork && ticket.pulls.every((pull) => pull.past);
  const isUnlisted = wouldOpenPull && base === ticket.line.base && !allowedBases(policy)(base);
  if (isUnlisted && base !== (await forge.defaultBranch())) return { kind: 'forbiddenBase', base };
  const breaches = findBreaches(change, policy.limits, paths, forge.workflowFiles);
  if (breaches.length > 0) return { kind: 'breach', breaches: breaches.map(redact) };
  // On a pull request that exists, undoing all of it is a change that a person may ask for. A squash changes no file.
  const isNoChange = diverged
    ? inspection.leavesBaseAsItIs
    : inspection.leavesBranchAsItIs || (wouldOpenPull && inspection.leavesBaseAsItIs);
  const faults = isNoChange ? [changesNothing] : describeSlips(slips);
  return faults.length > 0
    ? { kind: 'unfit', faults: faults.map(redact) }
    : linkedContentRejection(repo, ticket, inspection);
}

/** The size limits that it is over. This is asked last, so that nobody approves a commit that then fails. */
export async function findExcesses(
  { mirror }: RepositoryContext,
  ticket: Ticket,
  delivery: Delivery,
  inspection: Inspection,
  limits: Limits,
): Promise<string[]> {
  if (inspection.landed || isSizeWaived(ticket, delivery)) return [];
  const { base } = await mirror.tips(ticket.line);
  const change = withLines(inspection.change, await mirror.lfs.hiddenLines(base, newLfsFiles(inspection)));
  if (findSizeExcesses(change, limits).length === 0) return [];
  const paths = change.linesByFile.flatMap((file) => file.paths);
  return findSizeExcesses(change, limits, await mirror.generatedInBase(ticket.line, paths));
}

export function rejectionFromError(error: unknown): DeliveryRejection {
  if (error instanceof FaultyRepositoryFile) return { kind: 'faultyFile', fault: error.message };
  if (!(error instanceof Undeliverable)) throw error;
  return error.lacks === 'commit'
    ? { kind: 'lost' }
    : { kind: 'rejected', what: 'push', words: error.message };
}
