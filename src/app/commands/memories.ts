import type { Memory } from '../../domain/memory.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import type { Tx } from '../../ledger/transaction.ts';
import {
  addMemory,
  approveMemory,
  forgetMemory,
  type MemoryAuthor,
  type MemoryChange,
} from '../memory/changes.ts';
import { parseNoteText } from '../memory/note-text.ts';
import { memoryNamed, memoryView, type MemoryView } from '../queries/memories.ts';
import { Refusal } from '../queries/refusal.ts';
import { type RepositoryFilter, repositoryLabels } from '../queries/repositories.ts';
import type { Operator } from './operator.ts';

export async function addNote(
  operator: Operator,
  repository: RepositoryKey,
  written: string,
): Promise<MemoryView> {
  const note = parseNoteText(operator.redact(written));
  if ('fault' in note) throw new Refusal('invalid', note.fault);
  return change(operator, (tx, author) => addMemory(tx, repository, note.text, author));
}

export function approveNote(operator: Operator, id: string, among?: RepositoryFilter): Promise<MemoryView> {
  return change(operator, async (tx, author) =>
    approveMemory(tx, await memoryNamed(tx.db, id, among), author),
  );
}

/** Gives it with the words that it had. */
export function forgetNote(operator: Operator, id: string, among?: RepositoryFilter): Promise<MemoryView> {
  return change(operator, async (tx, author) => {
    const memory: Memory = await memoryNamed(tx.db, id, among);
    await forgetMemory(tx, memory, author);
    return { memory: { ...memory, state: 'forgotten' } };
  });
}

function change(
  { ledger, actor }: Operator,
  work: (tx: Tx, author: MemoryAuthor) => Promise<MemoryChange>,
): Promise<MemoryView> {
  return ledger.transact(async (tx) => {
    const done = await work(tx, { actor, url: null, chat: null, at: tx.now });
    if ('fault' in done) throw new Refusal('conflict', done.fault);
    return memoryView(done.memory, await repositoryLabels(tx.db));
  });
}
