// The changes to a repository's notes, whoever asks for them and by whichever way. Each is audited.
import type { Actor, AuditAction } from '../../domain/audit.ts';
import { faults } from '../../domain/memory-words.ts';
import { hasRoomFor, isHiddenIn, type Memory } from '../../domain/memory.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import { recordAct } from '../../ledger/audit.ts';
import { keptMemories, nextMemoryId, storeMemory } from '../../ledger/memories.ts';
import type { Tx } from '../../ledger/transaction.ts';

/** Who asks for a change, where and when. */
export interface MemoryAuthor extends Pick<Memory, 'url' | 'chat' | 'at'> {
  readonly actor: Actor;
}

export type MemoryChange = { readonly memory: Memory } | { readonly fault: string };

export function draftMemory(id: string, repository: RepositoryKey, text: string, at: number): Memory {
  const unsigned = { who: null, url: null, chat: null, ticket: null, receipt: null };
  return { id, repository, state: 'proposed', text, at, ...unsigned };
}

/** `text` has passed `parseNoteText`. */
export async function addMemory(
  tx: Tx,
  repository: RepositoryKey,
  text: string,
  author: MemoryAuthor,
): Promise<MemoryChange> {
  const fault = await whyNotKept(tx, { repository, text }, author.chat);
  if (fault !== undefined) return { fault };
  const draft = draftMemory(await nextMemoryId(tx.db), repository, text, author.at);
  return { memory: await keepMemory(tx, draft, author) };
}

export async function approveMemory(tx: Tx, proposed: Memory, author: MemoryAuthor): Promise<MemoryChange> {
  if (proposed.state === 'kept') return { fault: faults.approved(proposed.id) };
  const fault = await whyNotKept(tx, proposed, author.chat);
  return fault === undefined ? { memory: await keepMemory(tx, proposed, author) } : { fault };
}

/** A note that is hidden here is no duplicate, or the answer would confirm a guess at its words. */
export async function whyNotKept(
  { db }: Pick<Tx, 'db'>,
  { repository, text }: Pick<Memory, 'repository' | 'text'>,
  chat: string | null,
): Promise<string | undefined> {
  const kept = await keptMemories(db, repository);
  const same = kept.find((memory) => memory.text === text && !isHiddenIn(chat, memory));
  if (same) return faults.known(same.id);
  return hasRoomFor(text, kept) ? undefined : faults.full(kept);
}

export async function keepMemory(tx: Tx, draft: Memory, author: MemoryAuthor): Promise<Memory> {
  const { actor, url, chat, at } = author;
  const memory = { ...draft, state: 'kept', who: actor.who, url, chat, at } as const;
  await storeMemory(tx, memory);
  await audit(tx, memory.ticket ? 'note.approve' : 'note.add', memory, author);
  return memory;
}

export async function forgetMemory(tx: Tx, memory: Memory, author: MemoryAuthor): Promise<void> {
  await storeMemory(tx, { ...memory, state: 'forgotten', text: '' });
  await audit(tx, 'note.forget', memory, author);
}

function audit(tx: Tx, action: AuditAction, memory: Memory, { actor, url }: MemoryAuthor): Promise<void> {
  const { id: subject, repository, ticket, text: detail } = memory;
  return recordAct(tx, actor, {
    action,
    repository,
    subject,
    detail,
    ticket: ticket ?? undefined,
    url: url ?? undefined,
  });
}
