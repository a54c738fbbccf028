// A command about notes was answered in a time that the ledger has forgotten. Steward's answer says what became of it,
// and under which id. The words are never taken from that answer, which a forge lets others edit.
import { type CommandWriter, idsInReply, lostInRestore } from '../../domain/memory-words.ts';
import type { RepositoryKey } from '../../domain/repository.ts';
import { findMemory, nextMemoryId } from '../../ledger/memories.ts';
import { addReply } from '../../ledger/receipts.ts';
import type { Tx } from '../../ledger/transaction.ts';
import type { UnrecordedPost } from '../../ledger/unrecorded.ts';
import { draftMemory, forgetMemory, keepMemory } from './changes.ts';
import { parseOwnNote } from './note-text.ts';
import { memoryAuthor, type MemoryRequest } from './requests.ts';

/** Threads are read again in any order, so a `forget` can come before its note, and a full store refuses nothing. */
export async function redoMemoryRequest(
  tx: Tx,
  { command, message, key, to }: MemoryRequest,
  repository: RepositoryKey,
  answer: UnrecordedPost,
  written: CommandWriter,
): Promise<void> {
  const author = memoryAuthor(message);
  if (command.name === 'memories') return;
  if (command.name === 'forget') {
    for (const id of idsInReply(answer.text, 'forgot').filter((each) => command.ids.includes(each))) {
      const memory = (await findMemory(tx.db, id)) ?? draftMemory(id, repository, '', author.at);
      if (memory.repository === repository && memory.state !== 'forgotten')
        await forgetMemory(tx, memory, author);
    }
    return;
  }

  const [id] = idsInReply(answer.text, 'noted');
  if (id === undefined) return;
  const known = await findMemory(tx.db, id);
  const own = known?.repository === repository ? known : undefined;
  if (own && own.state !== 'proposed') return;
  const isAsAnswered = author.at <= answer.at && !message.isRelayed;
  const note = command.name === 'remember' ? parseOwnNote(command.text) : undefined;
  if (isAsAnswered && own && command.name === 'approve' && command.ids.includes(id)) {
    await keepMemory(tx, own, author);
  } else if (isAsAnswered && note && 'text' in note) {
    // Its repository could not be read at the restore, and another has been given the id since.
    const free = known ? await nextMemoryId(tx.db) : id;
    await keepMemory(tx, draftMemory(free, repository, note.text, author.at), author);
  } else {
    await addReply(tx, `${key}/lost`, { kind: 'answer', to, text: lostInRestore(id, written), answers: [] });
  }
}
