import type { Budgets } from '../budgets.ts';
import { type Holding, unofferedNotes } from '../inbox.ts';
import type { Note } from '../note.ts';
import { openPull } from '../pulls.ts';
import type { Reply, ReplyKind } from '../receipt.ts';
import * as words from '../reply-templates.ts';
import type { Address, ThreadId } from '../thread.ts';
import type { Hold, Pull, Spent, Ticket } from '../ticket.ts';

/** One step in the making. Rules replace the ticket's fields and never reach into them, so its input stays whole. */
export interface TicketDraft {
  readonly ticket: { -readonly [Field in keyof Ticket]: Ticket[Field] };
  readonly now: number;
  readonly budgets: Budgets;
  readonly replies: Reply[];
  readonly holdings: Holding[];
}

export function say({ ticket, replies }: TicketDraft, kind: ReplyKind, text: string, to?: Address): void {
  replies.push({ kind, text, to: to ?? audienceAddress(ticket) });
}

/** Whoever is waiting, else where the work is being followed. */
export function audienceAddress(ticket: Ticket): Address {
  const pull = openPull(ticket);
  return ticket.asker ?? (pull ? { thread: pull.thread } : ticket.origin);
}

export function tellWorker({ ticket }: TicketDraft, note: Note): void {
  const repeated =
    Object.keys(note).length === 1 && unofferedNotes(ticket).some(({ kind }) => kind === note.kind);
  if (!repeated) ticket.notes = [...ticket.notes, note];
}

export function spend({ ticket }: TicketDraft, change: Partial<Spent>): void {
  ticket.spent = { ...ticket.spent, ...change };
}

export function subscribe({ ticket }: TicketDraft, thread: ThreadId, followed = false): void {
  const known = ticket.subscriptions.find((subscription) => subscription.thread === thread);
  if (known && (followed || !known.followed)) return;
  const others = ticket.subscriptions.filter((subscription) => subscription !== known);
  ticket.subscriptions = [...others, { thread, followed, trouble: null }];
}

export function track({ ticket }: TicketDraft, pull: Pull): void {
  ticket.pulls = [...ticket.pulls.filter(({ thread }) => thread !== pull.thread), pull];
}

/** Something that bears on the merge rule has changed. */
export function reconsiderMerge({ ticket }: TicketDraft): void {
  ticket.merge = { ...ticket.merge, asked: ticket.merge.asked + 1 };
}

/** The ticket now waits for a person, so its jobs stay without limit and wake nothing. */
export function handOver({ ticket }: TicketDraft): void {
  ticket.jobs = ticket.jobs.map((job) => ({ ...job, deadline: null, overdue: false }));
  // A hold keeps everything from waking the ticket, and a job's end may be why it goes on once that lifts.
  if (ticket.hold) return;
  ticket.notes = ticket.notes.filter((note) => note.kind !== 'jobEnded');
}

export function ask(draft: TicketDraft, question: string, context: string): void {
  draft.ticket.question = question;
  say(draft, 'question', words.question(draft.ticket, question, context));
}

export function putOnHold(draft: TicketDraft, hold: Hold, once?: string): void {
  const { ticket } = draft;
  ticket.hold = hold;
  ticket.delivery = null;
  ticket.retryAt = null;
  handOver(draft);
  const text = words.held(ticket, hold);
  draft.replies.push({ kind: hold.state, text, to: audienceAddress(ticket), ...(once && { once }) });
}
