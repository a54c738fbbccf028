import { messageOf } from '../../domain/message-of.ts';
import { ownRunner } from '../../domain/slots.ts';
import {
  expiredDirectories,
  idleDirectories,
  linesInUse,
  markDirectoryRemoved,
} from '../../ledger/directories.ts';
import type { RepositoryContext } from '../context.ts';

/** Frees the disk of what tickets no longer need. One that wakes or resumes finds its clone missing, and has it rebuilt. */
export async function tidyDirectories(repo: RepositoryContext): Promise<void> {
  const { ledger, mirror, keepDirectories, log } = repo;
  const before = Date.now() - keepDirectories;
  const warn = (ticket: string) => (error: unknown) =>
    log.warn({ ticket }, `Could not remove its directory: ${messageOf(error)}`);

  const expired = await expiredDirectories(ledger.db, before);
  for (const ticket of expired) {
    const removing = repo.removeDirectory(ticket).then(() => mirror.forget(ticket));
    await removing.catch(warn(ticket));
    await markDirectoryRemoved(ledger.db, ticket);
  }
  if (expired.length > 0) await mirror.keepOnly(() => linesInUse(ledger.db));
  for (const ticket of await idleDirectories(ledger.db, ownRunner, before)) {
    await repo.evictClone(ticket).catch(warn(ticket));
  }
}
