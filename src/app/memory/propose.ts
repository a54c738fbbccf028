// The worker's tool `propose_note`. It only posts the words: they reach no prompt until a person approves them.
import * as words from '../../domain/memory-words.ts';
import { type Memory, memoryLimits } from '../../domain/memory.ts';
import { openPull } from '../../domain/pulls.ts';
import { turnRefusal } from '../../domain/rules/refusals.ts';
import type { Ticket } from '../../domain/ticket.ts';
import type { Db } from '../../ledger/database.ts';
import { findMemory, readMemories, nextMemoryId, readProposals, storeMemory } from '../../ledger/memories.ts';
import { addReply } from '../../ledger/receipts.ts';
import { digest, outgoingKey } from '../../ledger/stamps.ts';
import { currentTicket, heardBy } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import { unrecordedWithKey } from '../../ledger/unrecorded.ts';
import type { ToolAnswer } from '../../runner/control-api.ts';
import type { RepositoryContext } from '../context.ts';
import { answerable, refuse } from '../turns/tool-action.ts';
import { draftMemory, whyNotKept } from './changes.ts';
import { parseNoteText } from './note-text.ts';

const proposed = ({ id }: Memory): ToolAnswer => ({
  refused: false,
  text: `Proposed as ${id}. It counts only if a person approves it. Do not wait for that, or mention it again.`,
});

export async function proposeMemory(
  { ledger, forge, redact }: RepositoryContext,
  ticket: Ticket,
  written: string,
): Promise<ToolAnswer> {
  const { id, epoch, repository } = ticket;
  const thread = openPull(ticket)?.thread;
  if (!thread || !(await wasReviewedOn(ledger.db, id, thread)))
    return refuse(
      'You may propose a note only after an allowed person has corrected you on your pull request.',
    );
  const note = parseNoteText(redact(written));
  if ('fault' in note) return refuse(note.fault);
  // It is shown as one line, and what is approved must be what was shown.
  const text = note.text.replace(/\s+/g, ' ');
  const receipt = `${id}/proposal/${digest(text)}`;

  return ledger.transact(async (tx) => {
    const over = turnRefusal(await currentTicket(tx, id), epoch);
    if (over !== undefined) return refuse(over);
    const earlier = await readProposals(tx.db, id);
    const same = earlier.find((memory) => memory.receipt === receipt);
    if (same)
      return same.state === 'forgotten' ? refuse(`${same.id} said that, and was dropped.`) : proposed(same);
    if (earlier.length >= memoryLimits.proposalsOfTicket)
      return refuse(`A ticket may propose ${memoryLimits.proposalsOfTicket} notes, and this one has.`);
    const fault = await whyNotKept(tx, { repository, text }, null);
    if (fault !== undefined) return refuse(fault);

    const memory = {
      ...draftMemory(await idFor(tx.db, receipt), repository, text, tx.now),
      ticket: id,
      receipt,
    };
    await storeMemory(tx, memory);
    await dropOldestProposals(tx, memory);
    const post = words.proposal(memory, words.commandsFor(forge.handles[0]));
    await addReply(tx, receipt, { kind: 'answer', to: { thread }, text: post, answers: [] }, { ticket: id });
    return proposed(memory);
  });
}

async function wasReviewedOn(db: Db, ticket: string, thread: string): Promise<boolean> {
  return (await heardBy(db, ticket, answerable)).some(
    ({ event: { trigger, standing } }) =>
      trigger.kind === 'message' && trigger.thread === thread && standing === 'allowed',
  );
}

/** A turn that is run again after a restore finds its proposal posted already, under an id. */
async function idFor(db: Db, receipt: string): Promise<string> {
  const posted = await unrecordedWithKey(db, await outgoingKey(db, receipt));
  const [former] = words.idsInReply(posted?.text ?? '', 'proposed');
  return former !== undefined && !(await findMemory(db, former)) ? former : nextMemoryId(db);
}

async function dropOldestProposals(tx: Tx, { repository }: Memory): Promise<void> {
  const waiting = (await readMemories(tx.db, repository)).filter(({ state }) => state === 'proposed');
  for (const memory of waiting.slice(0, -memoryLimits.proposals))
    await storeMemory(tx, { ...memory, state: 'forgotten', text: '' });
}
