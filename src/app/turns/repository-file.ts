// What follows for a ticket from `.steward.yaml`, which is known only once its clone has been fetched for.
import type { BranchSpec } from '../../domain/change.ts';
import { branchName, defaultConventions } from '../../domain/conventions.ts';
import { FaultyRepositoryFile } from '../../domain/repository-file.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { apply } from '../../ledger/apply-event.ts';
import { readInstallation } from '../../ledger/facts.ts';
import type { RepositoryContext } from '../context.ts';
import { effectiveSettings } from '../effective-settings.ts';

/** Gives the branch to work on. A faulty file blocks the ticket before any command or model has run, and is thrown. */
export async function followRepositoryFile(
  repo: RepositoryContext,
  { id, title, epoch, prepared }: Ticket,
  line: BranchSpec,
): Promise<BranchSpec> {
  const { ledger } = repo;
  const { conventions } = await effectiveSettings(repo).catch(async (error: unknown) => {
    if (error instanceof FaultyRepositoryFile) {
      const event = { kind: 'fileFaulty', epoch, fault: repo.redact(error.message) } as const;
      await ledger.transact((tx) => apply(tx, id, undefined, event));
    }
    throw error;
  });
  const accepted = repo.conventions?.branch ?? defaultConventions.branch;
  if (prepared || conventions.branch === accepted) return line;
  const installation = await readInstallation(ledger.db);
  // Any other name is that of a branch which exists, such as a pull request's.
  if (line.branch !== branchName(accepted, id, title, installation)) return line;
  const branch = branchName(conventions.branch, id, title, installation);
  const { refusal } = await ledger.transact((tx) =>
    apply(tx, id, undefined, { kind: 'branchNamed', branch }),
  );
  return refusal === undefined ? { ...line, branch } : line;
}
