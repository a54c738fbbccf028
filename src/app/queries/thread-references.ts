// Which thread a URL or a short reference such as `acme/docs#12` names, by the ledger alone.
import { forgeOf, idPrefixOf, type Repository, withoutForge } from '../../domain/repository.ts';
import type { Thread, ThreadId } from '../../domain/thread.ts';
import type { Db } from '../../ledger/database.ts';
import { allRepositories } from '../../ledger/repositories.ts';
import { findThread } from '../../ledger/triggers.ts';
import { conventionsForSource } from '../../platforms/conventions.ts';
import type { References } from '../../platforms/source.ts';
import { Refusal } from './refusal.ts';
import { goingBy, repositoryLabels } from './repositories.ts';

export interface ForgeThread {
  readonly id: ThreadId;
  /** Absent where the ledger has no record of it. */
  readonly stored: Thread | undefined;
  readonly repository: Repository;
  readonly references: References;
}

/** Nothing unless it is a forge's reference to one of Steward's repositories. Refuses one that could mean several. */
export async function forgeThreadAt(db: Db, written: string): Promise<ForgeThread | undefined> {
  const reference = withoutForge(written);
  const found = await candidatesFor(db, reference, await allRepositories(db, forgeOf(written)));
  const recorded = found.filter(({ stored }) => stored);
  // Two forges may have one name, and write their links alike.
  const host = URL.parse(reference)?.host.replace(/^www\./, '');
  const atHost = recorded.filter(({ stored }) => URL.parse(stored?.url ?? '')?.host === host);
  const elsewhere = host && found.length > 1 ? [] : recorded;
  const [thread, ...others] = atHost.length > 0 ? atHost : elsewhere;
  if (others.length === 0) return thread ?? found.find(({ stored }) => !stored);

  const label = await repositoryLabels(db);
  const forms = recorded
    .slice(0, 8)
    .map(({ repository }) => label(repository.key) + reference.replace(/^[^#!]*/, ''));
  throw new Refusal(
    'invalid',
    `Several repositories have a ${reference}. Name one, such as: ${forms.join(', ')}`,
  );
}

async function candidatesFor(
  db: Db,
  reference: string,
  known: readonly Repository[],
): Promise<ForgeThread[]> {
  const found: ForgeThread[] = [];
  for (const forge of new Set(known.map((each) => each.forge))) {
    const references = conventionsForSource(forge)?.references;
    // The conventions give the id that it would have under the forge's own name as the key.
    const local = references?.threadAt(reference)?.slice(idPrefixOf(forge).length);
    if (!references || !local) continue;
    const name = references.repositoryAt(reference);
    const own = known.filter((each) => each.forge === forge);
    const named = name === undefined ? own : goingBy(name, own);
    // Release 0.1.0 kept no former names, but a thread's URL has the one under which it was stored.
    for (const repository of named.length > 0 ? named : own.filter(({ key }) => key === forge)) {
      const id = idPrefixOf(repository.key) + local;
      const stored = await findThread(db, id);
      if (named.length > 0 || references.repositoryAt(stored?.url ?? '') === name)
        found.push({ id, stored, repository, references });
    }
  }
  return found;
}
