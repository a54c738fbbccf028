// Finds the commands about notes in a message, and what must be asked of a source before they are carried out.
import { messageActor } from '../../domain/audit.ts';
import { memoryChat } from '../../domain/memory.ts';
import { isReply, type Receipt, type Reply } from '../../domain/receipt.ts';
import { type Repository, repositoryOf } from '../../domain/repository.ts';
import type { Address } from '../../domain/thread.ts';
import { isToken } from '../../domain/token-sender.ts';
import type { Message, Trigger } from '../../domain/trigger.ts';
import { type MemoryCommand, parseMemoryCommand } from '../../intake/memory-commands.ts';
import type { Db } from '../../ledger/database.ts';
import { findMemory } from '../../ledger/memories.ts';
import { readReceipt } from '../../ledger/receipts.ts';
import { admittingRepositories } from '../access/open-repositories.ts';
import type { AppContext } from '../context.ts';
import { replyAddress } from '../triage/run-command.ts';
import type { MemoryAuthor } from './changes.ts';

export interface MemoryRequest {
  readonly command: MemoryCommand;
  readonly message: Message;
  /** Of its answer's receipt. */
  readonly key: string;
  readonly to: Address;
  /** The message says nothing else, and so goes to no ticket and no router. */
  readonly isWholeMessage: boolean;
}

/** A review can have one in its body and one in each inline comment. */
export function memoryRequestsIn(message: Trigger, handles: readonly string[]): MemoryRequest[] {
  if (message.kind !== 'message' || message.addressee !== 'steward' || message.firing) return [];
  if (isToken(message.sender)) return [];
  const { id, thread, text, review, scope } = message;
  const parts = [
    { id, text, to: replyAddress(message) },
    ...(review?.comments ?? []).map((comment) => ({ ...comment, to: { thread, anchor: comment.anchor } })),
  ].filter((part) => part.text.trim() !== '');
  const isOpening = scope === 'issues';
  const found = parts.flatMap((part) => {
    const command =
      parseMemoryCommand(part.text, handles) ??
      (isOpening ? parseMemoryCommand(part.text.replace(/^.*/, ''), handles) : undefined);
    const key = part.id === id ? `${id}/answer` : `${id}/${part.id}/answer`;
    return command ? [{ command, message, key, to: part.to }] : [];
  });
  const isWholeMessage = found.length === parts.length && review?.verdict !== 'changesRequested';
  return found.map((request) => ({ ...request, isWholeMessage }));
}

export function memoryAuthor(message: Message): MemoryAuthor {
  return {
    actor: messageActor(message),
    url: message.url,
    chat: memoryChat(message),
    at: Date.parse(message.at),
  };
}

/** For a chat's command: the repositories that the chat may ask about, and that allow its sender. Throws when the source cannot say. */
export async function repositoriesInReach(
  app: AppContext,
  trigger: Trigger,
  handles: readonly string[],
): Promise<Repository[]> {
  const [request] = repositoryOf(trigger.thread) ? [] : memoryRequestsIn(trigger, handles);
  const admitting = request ? await admittingRepositories(app, request.message) : [];
  return admitting.filter(({ standing }) => standing === 'allowed');
}

/** The posts of the proposals that a trigger would approve, where they stand in its own thread. */
export async function proposalsAnswered(
  db: Db,
  trigger: Trigger,
  handles: readonly string[],
): Promise<(Receipt & { content: Reply })[]> {
  const receipts: Receipt[] = [];
  for (const { command } of memoryRequestsIn(trigger, handles)) {
    const memory = command.name === 'approve' ? await findMemory(db, command.ids[0] ?? '') : undefined;
    if (memory?.state === 'proposed' && memory.receipt) receipts.push(await readReceipt(db, memory.receipt));
  }
  return receipts.flatMap(({ content, ...receipt }) =>
    receipt.state === 'sent' && isReply(content) && content.to.thread === trigger.thread
      ? [{ ...receipt, content }]
      : [],
  );
}
