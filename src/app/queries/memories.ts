import { oneLine } from '../../domain/markdown.ts';
import type { Memory } from '../../domain/memory.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import { isoTime } from '../../domain/time.ts';
import type { Db } from '../../ledger/database.ts';
import { findMemory, memoriesBefore } from '../../ledger/memories.ts';
import { allRepositories } from '../../ledger/repositories.ts';
import { type Page, paged, type PageRequest } from './paging.ts';
import { Refusal } from './refusal.ts';
import {
  oneRepository,
  type RepositoryFilter,
  type RepositoryLabels,
  repositoryLabels,
} from './repositories.ts';

export interface MemoryView extends Omit<Memory, 'repository' | 'receipt' | 'at'> {
  readonly repository: string;
  readonly at: string;
}

export function memoryView(memory: Memory, label: RepositoryLabels): MemoryView {
  const { id, repository, state, text, who, url, chat, ticket, at } = memory;
  return { id, repository: label(repository), state, text, who, url, chat, ticket, at: isoTime(at) };
}

/** Those that are kept or proposed. */
export async function listMemories(
  db: Db,
  page: PageRequest,
  repositories?: RepositoryFilter,
): Promise<Page<MemoryView>> {
  const label = await repositoryLabels(db);
  return paged(
    page,
    (before, limit) => memoriesBefore(db, before, limit, repositories),
    (memory) => memoryView(memory, label),
  );
}

/** One outside `repositories` is as if it did not exist. */
export async function memoryNamed(db: Db, id: string, repositories?: RepositoryFilter): Promise<Memory> {
  const memory = await findMemory(db, id);
  if (memory && memory.state !== 'forgotten' && (repositories?.includes(memory.repository) ?? true))
    return memory;
  const shown = JSON.stringify(oneLine(id, 40));
  throw new Refusal('unknown', `There is no note ${shown}. See: steward memories list`);
}

/** The one that is named, or else the only one. */
export async function repositoryOfNote(db: Db, written: string | undefined): Promise<RepositoryKey> {
  if (written?.trim()) return (await oneRepository(db, written, 'a note belongs to one repository')).key;
  const [only, ...others] = (await allRepositories(db)).filter(({ state }) => state !== 'gone');
  if (!only)
    throw new Refusal('conflict', 'Steward has no repository yet. It learns of them at `steward start`.');
  if (others.length === 0) return only.key;
  throw new Refusal(
    'invalid',
    `A note belongs to one repository. Name it, as with \`--repository ${only.name}\`.`,
  );
}
