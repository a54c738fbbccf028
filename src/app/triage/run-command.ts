import { pendingPlan } from '../../domain/approval.ts';
import * as words from '../../domain/reply-templates.ts';
import type { Address } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import type { Message } from '../../domain/trigger.ts';
import type { Command } from '../../intake/commands.ts';
import { apply } from '../../ledger/apply-event.ts';
import { recordMessage } from '../../ledger/audit.ts';
import { threadWaitsFor, voidUndecided } from '../../ledger/evals.ts';
import { addReply } from '../../ledger/receipts.ts';
import { givesWay } from '../../ledger/second-steward.ts';
import { readSubscribers } from '../../ledger/tickets.ts';
import type { Tx } from '../../ledger/transaction.ts';
import type { TriggerRow } from '../../ledger/triggers.ts';
import { forgottenTicketsOn, hasRestedSince } from '../../ledger/unrecorded.ts';
import { stopTicket } from '../commands/stop-ticket.ts';
import { answerStatus } from '../status/answer-status.ts';
import { approveInThread } from './approve-in-thread.ts';
import { isOutdatedRetry, outdatedRetry, withPresser } from './button-presses.ts';
import { ticketForgotten } from './command-words.ts';
import { carriedBy } from './subscribers.ts';

export function replyAddress({ thread, anchor }: Pick<Message, 'thread' | 'anchor'>): Address {
  return anchor === undefined ? { thread } : { thread, anchor };
}

/** `calledOff` are the other triggers that the answer deals with. */
export function answerCommand(
  tx: Tx,
  message: Message,
  text: string,
  calledOff: string[] = [],
): Promise<void> {
  const reply = {
    kind: 'answer',
    to: replyAddress(message),
    text,
    answers: [message.id, ...calledOff],
  } as const;
  return addReply(tx, `${message.id}/answer`, reply, { duringPause: true });
}

/** Carries out an allowed person's command, answers it, and says for the record what it did. */
export async function runCommand(
  tx: Tx,
  row: TriggerRow,
  message: Message,
  command: Command & { readonly name: Exclude<Command['name'], 'help'> },
  alteredPlans: ReadonlySet<string>,
): Promise<string> {
  const { name, ticket: named, note } = command;
  const to = replyAddress(message);
  const by = message.sender.login;
  async function answer(text: string, calledOff: string[] = []): Promise<string> {
    await answerCommand(tx, message, withPresser(text, message), calledOff);
    return `The command ${name}. ${text}`;
  }

  const carried = carriedBy(row.thread, await readSubscribers(tx, row.thread));
  if (carried.length === 0 && (await givesWay(tx.db, row.repository))) {
    if (name === 'stop') await callOff(tx, row, message);
    return `The command ${name}. It is left to the other Steward to answer.`;
  }
  async function answerWithoutTicket(): Promise<string> {
    const cause = named ? undefined : await threadWaitsFor(tx.db, row.thread);
    if (cause) return answer(words.requestWaits(cause));
    const [forgotten] = name === 'approve' ? await forgottenTicketsOn(tx.db, row.thread) : [];
    return answer(forgotten ? ticketForgotten(forgotten) : words.noTicket(named));
  }
  const meant = meantBy(command, carried);
  if (name === 'status') {
    const shown = meant.length > 0 || named ? meant : carried.slice(-1);
    return shown.length > 0 ? answer(await answerStatus(tx, row.thread, shown)) : answerWithoutTicket();
  }
  if (meant.length > 1) return answer(words.whichTicket(name, meant));
  const [ticket] = meant;
  if (!ticket && named) return answer(words.noTicket(named));

  switch (name) {
    case 'approve':
      return ticket
        ? answer(await approveInThread(tx, ticket, message, command, to, alteredPlans))
        : answerWithoutTicket();
    case 'retry': {
      if (!ticket) return answerWithoutTicket();
      return answer((await retry(tx, ticket, message, note)) ?? words.retrying(ticket));
    }
    case 'stop': {
      if (!ticket) {
        const voided = await callOff(tx, row, message);
        return answer(voided.length > 0 ? words.requestsVoided : words.noTicket(undefined), voided);
      }
      const { refusal } = await stopTicket(tx, ticket.id, row.id, { by, message: row, to });
      // The ticket itself answers, once its processes are dead.
      return refusal ? answer(refusal) : `The command stop. It stopped ${ticket.id}.`;
    }
  }
}

/** A command was answered in a time that the ledger has forgotten. A retry or an approval leaves no other trace. */
export async function redoCommand(
  tx: Tx,
  row: TriggerRow,
  message: Message,
  command: Command,
  answeredAt: number,
  alteredPlans: ReadonlySet<string>,
): Promise<void> {
  if (command.name !== 'retry' && command.name !== 'approve') return;
  const [ticket, ...others] = meantBy(command, carriedBy(row.thread, await readSubscribers(tx, row.thread)));
  if (!ticket || others.length > 0) return;
  // Whatever the worker has said since, a plan that was approved must not be asked about again.
  const isOfPlan = command.name === 'approve' && pendingPlan(ticket);
  if (!isOfPlan && (await hasRestedSince(tx.db, ticket.id, answeredAt))) return;
  if (command.name === 'approve')
    await approveInThread(tx, ticket, message, command, replyAddress(message), alteredPlans);
  else await retry(tx, ticket, message, command.note);
}

/** Gives the refusal, if there is one. */
async function retry(tx: Tx, meant: Ticket, message: Message, text: string): Promise<string | undefined> {
  if (await isOutdatedRetry(tx.db, meant, message)) return outdatedRetry(meant);
  const ticket = meant.id;
  const { refusal } = await apply(tx, ticket, message.id, { kind: 'retry', by: message.sender.login, text });
  if (refusal === undefined) await recordMessage(tx, message, { action: 'retry', ticket, detail: text });
  return refusal;
}

/** A stop where no ticket is. Gives the requests that it called off. */
async function callOff(tx: Tx, { thread, seq, repository }: TriggerRow, message: Message): Promise<string[]> {
  const voided = await voidUndecided(
    tx,
    thread,
    seq,
    `${message.sender.login} said stop before it was decided.`,
  );
  const detail = 'Called off what was asked for there, before it was decided.';
  if (voided.length > 0) await recordMessage(tx, message, { action: 'stop', repository, detail });
  return voided;
}

function meantBy({ name, ticket: named }: Command, carried: readonly Ticket[]): Ticket[] {
  const meant = carried.filter((ticket) => (named ? ticket.id === named : ticket.outcome === null));
  const waiting = meant.filter(({ approval }) => approval);
  return name === 'approve' && waiting.length > 0 ? waiting : meant;
}
