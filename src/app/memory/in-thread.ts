// Carries out an allowed person's `remember:`, `memories`, `forget` and `approve M-3`, in a thread or a chat.
import { code } from '../../domain/markdown.ts';
import * as words from '../../domain/memory-words.ts';
import { memoryChat, type Memory } from '../../domain/memory.ts';
import { isReply } from '../../domain/receipt.ts';
import { labelRepositories, type Repository, repositoryOf } from '../../domain/repository.ts';
import { repositoriesCalled } from '../../intake/repository-names.ts';
import { findMemory, readMemories } from '../../ledger/memories.ts';
import { addReply, findReceiptSentAs, readReceipt } from '../../ledger/receipts.ts';
import { findRepository } from '../../ledger/repositories.ts';
import { givesWay } from '../../ledger/second-steward.ts';
import { outgoingKey } from '../../ledger/stamps.ts';
import { settleThread, threadRepository } from '../../ledger/thread-repositories.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { answeredAt, unrecordedWithKey } from '../../ledger/unrecorded.ts';
import type { DispatchRound } from '../triage/dispatch-trigger.ts';
import { isBefore } from '../triage/message-order.ts';
import { addMemory, approveMemory, forgetMemory, type MemoryChange } from './changes.ts';
import { parseOwnNote } from './note-text.ts';
import { redoMemoryRequest } from './redo.ts';
import { memoryAuthor, type MemoryRequest } from './requests.ts';

const { faults } = words;

/** Answers it, and says for the record what it did. */
export async function runMemoryRequest(
  tx: Tx,
  request: MemoryRequest,
  round: DispatchRound,
): Promise<string> {
  const { command, message, key, to, isWholeMessage } = request;
  const written = words.commandsFor(round.handles[0]);
  const sentAs = await outgoingKey(tx.db, key);
  // A review that says more is dispatched again when its worker hands it back.
  if (await findReceiptSentAs(tx.db, sentAs)) return `The command ${command.name}. It is answered already.`;
  const posted = await unrecordedWithKey(tx.db, sentAs);
  // A restored ledger may not know the repository of a chat's thread, which the answer names.
  const answeredFor = round.inReach.filter(({ name }) => posted?.text.includes(code(name)));
  const inReach = answeredFor.length > 0 ? answeredFor : round.inReach;
  const repository = await repositoryMeant(tx, request, inReach, written);
  const found = typeof repository === 'string' ? undefined : repository;
  if (await givesWay(tx.db, found?.key))
    return `The command ${command.name}. It is left to the other Steward to answer.`;
  if (found) await settleThread(tx, message.thread, found.key);

  if (posted) {
    if (found && !posted.is_foreign) await redoMemoryRequest(tx, request, found.key, posted, written);
    return answeredAt(posted);
  }
  const text =
    typeof repository === 'string' ? repository : await answerMemoryRequest(tx, request, repository, round);
  const answers = isWholeMessage ? [message.id] : [];
  await addReply(tx, key, { kind: 'answer', to, text, answers }, { duringPause: true });
  return `The command ${command.name}. ${text.split('\n', 1).join()}`;
}

/** Or else the answer. A name that is out of the sender's reach is treated like one that does not exist. */
async function repositoryMeant(
  { db }: Tx,
  { command, message: { thread } }: MemoryRequest,
  inReach: readonly Repository[],
  written: words.CommandWriter,
): Promise<Repository | string> {
  const own = await threadRepository(db, thread);
  const ofForge = own && repositoryOf(thread) ? await findRepository(db, own) : undefined;
  const open = ofForge ? [ofForge] : inReach.filter(({ key }) => key === (own ?? key));
  const named = command.repository === undefined ? open : repositoriesCalled(command.repository, open);
  const [first, ...others] = named;
  if (!first) return words.refused(own && open[0] ? faults.otherRepository(open[0].name) : faults.closed);
  if (others.length === 0) return first;
  if ('ids' in command) {
    const [id = ''] = command.ids;
    const memory = await findMemory(db, id);
    const its = memory?.state !== 'forgotten' && named.find(({ key }) => key === memory?.repository);
    return its || words.refused(faults.unknown(id));
  }
  const names = [...labelRepositories(named).values()];
  const example = command.name === 'remember' ? `remember in ${names[0]}: …` : `memories in ${names[0]}`;
  return words.whichRepository(names, written(example));
}

async function answerMemoryRequest(
  tx: Tx,
  request: MemoryRequest,
  { key, name }: Repository,
  { handles, alteredPlans }: DispatchRound,
): Promise<string> {
  const { command, message } = request;
  const written = words.commandsFor(handles[0]);
  const told = (change: MemoryChange): string =>
    'fault' in change ? words.refused(change.fault) : words.noted(change.memory, name, written);
  if (message.isRelayed) return words.refused(faults.relayed);
  if (command.name === 'remember') {
    const note = parseOwnNote(command.text);
    return told('fault' in note ? note : await addMemory(tx, key, note.text, memoryAuthor(message)));
  }
  if (command.name === 'memories' && command.isMisspelt) return words.refused(faults.misspelt(written));
  const memories = await readMemories(tx.db, key);
  if (command.name === 'memories') return words.listing(name, memories, memoryChat(message), written);

  const meant = memories.filter(({ id }) => command.ids.includes(id));
  const missing = command.ids.find((id) => !meant.some((memory) => memory.id === id));
  const [first] = meant;
  if (missing !== undefined || !first) return words.refused(faults.unknown(missing ?? ''));
  if (command.name === 'approve') {
    const fault = await whyUnread(tx, request, first, alteredPlans, written);
    return told(fault === undefined ? await approveMemory(tx, first, memoryAuthor(message)) : { fault });
  }
  for (const memory of meant) await forgetMemory(tx, memory, memoryAuthor(message));
  return words.forgot(meant.map(({ id }) => id));
}

/** A person can approve only the words that stood above their message. */
async function whyUnread(
  { db }: Tx,
  { message }: MemoryRequest,
  { id, state, receipt: key, at }: Memory,
  altered: ReadonlySet<string>,
  written: words.CommandWriter,
): Promise<string | undefined> {
  if (state !== 'proposed' || !key) return undefined;
  const receipt = await readReceipt(db, key);
  const isHere = isReply(receipt.content) && receipt.content.to.thread === message.thread;
  if (receipt.state !== 'sent' || !isHere || isBefore(message, { ...receipt, at }))
    return faults.unseen(id, receipt.url);
  return altered.has(key) ? faults.altered(id, written) : undefined;
}
