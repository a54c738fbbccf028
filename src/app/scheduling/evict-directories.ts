import { messageOf } from '../../domain/message-of.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import { ownRunner } from '../../domain/slots.ts';
import {
  expiredDirectories,
  idleDirectories,
  linesInUse,
  markDirectoryRemoved,
  repositoriesAtRest,
} from '../../ledger/directories.ts';
import type { AppContext } from '../context.ts';

/** However short `keepDirectories` is: making a mirror again fetches a whole history. */
const leastMirrorRest = 7 * 24 * 3_600_000;

/** Frees the disk of what tickets no longer need. One that wakes or resumes finds its clone missing, and has it rebuilt. */
export async function tidyDirectories(app: AppContext): Promise<void> {
  const { ledger, repositories, keepDirectories, log } = app;
  const before = Date.now() - keepDirectories;
  const warn = (ticket: string) => (error: unknown) =>
    log.warn({ ticket }, `Could not remove its directory: ${messageOf(error)}`);

  const tidied = new Set<RepositoryKey>();
  for (const ticket of await expiredDirectories(ledger.db, before)) {
    // A repository whose forge has left the settings cannot be opened, which must not hold up the others.
    const removing = app.removeDirectory(ticket).then(async () => {
      const { key, mirror } = await repositories.ofTicket(ticket);
      tidied.add(key);
      await mirror.forget(ticket);
    });
    await removing.catch(warn(ticket));
    await markDirectoryRemoved(ledger.db, ticket);
  }
  for (const key of tidied) await repositories.of(key).mirror.keepOnly(() => linesInUse(ledger.db, key));
  for (const ticket of await idleDirectories(ledger.db, ownRunner, before)) {
    await app.evictClone(ticket).catch(warn(ticket));
  }
}

/** Removes the mirrors that nothing has used for long. A Steward of one repository keeps that one's. */
export async function evictMirrors(
  { ledger, repositories, keepDirectories, log }: AppContext,
  now = Date.now(),
): Promise<void> {
  const idleSince = now - Math.max(keepDirectories, leastMirrorRest);
  const [first, ...others] = repositories.served();
  for (const key of await repositoriesAtRest(ledger.db)) {
    if (key === first?.key && others.length === 0) continue;
    try {
      const { forge, mirror } = repositories.of(key);
      const isEvicted = await mirror.evictIfIdle(idleSince);
      if (isEvicted) log.info({ repository: forge.repository }, 'Removed an idle mirror');
    } catch (error) {
      log.warn({ repository: key }, `Could not remove its mirror: ${messageOf(error)}`);
    }
  }
}
