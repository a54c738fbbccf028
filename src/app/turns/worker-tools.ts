import type { z } from 'zod';
import { heldInTurn } from '../../domain/inbox.ts';
import { isStewards, openPull } from '../../domain/pulls.ts';
import { turnRefusal } from '../../domain/rules/refusals.ts';
import type { Address } from '../../domain/thread.ts';
import type { Report, Ticket } from '../../domain/ticket.ts';
import { visibleText } from '../../intake/visible-text.ts';
import { apply } from '../../ledger/apply-event.ts';
import type { Db } from '../../ledger/database.ts';
import { repliesSinceLastTurn } from '../../ledger/events.ts';
import { digest } from '../../ledger/stamps.ts';
import { heardBy, readTicket } from '../../ledger/tickets.ts';
import type { ToolAnswer, ToolCall, TurnId } from '../../runner/control-api.ts';
import { workerTools } from '../../runner/tool-schemas.ts';
import { type RepositoryContext, sourceFor } from '../context.ts';
import { threadNamed, unknownThread } from '../evals/read-conversation.ts';
import { recitalRefusal } from '../memory/for-models.ts';
import { proposeMemory } from '../memory/propose.ts';
import { recoverReply } from '../recovery/catch-up-tickets.ts';
import { replyAddress } from '../triage/run-command.ts';
import { forgeToolAction } from './forge-tools.ts';
import { type Action, answerable, refuse, readTicketRequests } from './tool-action.ts';

/** Those whose words people read. */
const posting = ['report', 'reply', 'review', 'resolve', 'propose_note'];

export async function callWorkerTool(
  repo: RepositoryContext,
  turn: TurnId,
  call: ToolCall,
): Promise<ToolAnswer> {
  const ticket = await readTicket(repo.ledger.db, turn.ticket);
  const over = turnRefusal(ticket, turn.epoch);
  if (over !== undefined) return refuse(over);
  const recital = posting.includes(call.tool) && (await recitalRefusal(repo.ledger.db, repo.key, call.input));
  if (recital) return refuse(recital);
  const action = await actionFor(repo, ticket, call);
  if ('refused' in action) return action;
  const { refusal } = await repo.ledger.transact((tx) => apply(tx, ticket.id, action.id, action.event));
  return refusal === undefined ? { refused: action.isRefusal ?? false, text: action.done } : refuse(refusal);
}

async function actionFor(
  repo: RepositoryContext,
  ticket: Ticket,
  call: ToolCall,
): Promise<Action | ToolAnswer> {
  const { db } = repo.ledger;
  const { epoch } = ticket;
  const own = ticket.subscriptions.map(({ thread }) => thread);
  const newest = heldInTurn(ticket).at(-1)?.id;
  switch (call.tool) {
    case 'report': {
      const report = parseReport(workerTools.report.input.parse(call.input), call.commit);
      if (typeof report === 'string') return refuse(report);
      return {
        event: { kind: 'reported', epoch, report },
        done: afterReport(ticket, report) + unappliedText(ticket, report),
      };
    }
    case 'reply': {
      const { text, message: named } = workerTools.reply.input.parse(call.input);
      const message = named ?? newest;
      const to = message === undefined ? usualPlace(ticket) : await findReplyAddress(db, ticket, message);
      if (!to)
        return refuse("No message of this ticket's threads has that id. Leave `message` out, or correct it.");
      const cause = message ?? `${to.thread} ${openPull(ticket)?.head ?? ''}`;
      return replying(
        db,
        ticket,
        { to, text, message: named },
        cause,
        await recoverReply(repo.ledger, ticket, to, message),
      );
    }
    case 'handback': {
      const { reason, message = newest ?? '' } = workerTools.handback.input.parse(call.input);
      const done =
        'Handed back. It is judged afresh and answered by others, so do not act on it or reply to it.';
      return { event: { kind: 'handedBack', epoch, message, reason }, done };
    }
    case 'review': {
      const { text, comments } = workerTools.review.input.parse(call.input);
      const backwards = comments.find(({ line, startLine = line }) => startLine > line);
      if (backwards)
        return refuse(`Nothing was posted. On ${backwards.path}, \`startLine\` comes after \`line\`.`);
      // GitHub refuses a range of one line.
      const review = {
        text,
        comments: comments.map(({ startLine, ...comment }) =>
          startLine === undefined || startLine === comment.line ? comment : { ...comment, startLine },
        ),
      };
      const id = `reviewed/${digest(newest ?? '', JSON.stringify(review))}`;
      const { thread } = ticket.origin;
      const pull = ticket.pulls.find((tracked) => tracked.thread === thread);
      const misplaced = pull && (await sourceFor(repo, thread).misplaced?.(thread, review.comments));
      if (misplaced?.length)
        return refuse(
          ['Nothing was posted. Move these comments, or say them in `text`:', ...misplaced].join('\n'),
        );
      const commit = ticket.line.fork?.head ?? pull?.head;
      const done = 'Posted. Unless you commit something, your summary is not posted beside it.';
      return { id, event: { kind: 'reviewed', epoch, ...review, commit }, done };
    }
    case 'propose_note':
      return proposeMemory(repo, ticket, workerTools.propose_note.input.parse(call.input).text);
    case 'follow':
    case 'unfollow': {
      const thread = threadNamed(repo, workerTools.follow.input.parse(call.input).thread, own);
      if (!thread) return unknownThread;
      if (call.tool === 'unfollow')
        return { event: { kind: 'unfollowed', epoch, thread }, done: 'Unfollowed.' };
      // This fails for a thread that does not exist.
      if (!own.includes(thread)) await repo.forge.read(thread);
      return { event: { kind: 'followed', epoch, thread }, done: 'What is said there joins your next turn.' };
    }
    default:
      return forgeToolAction(repo, ticket, call);
  }
}

/** A worker that was cut off may say the same thing again in new words, so its first reply edits the one before. */
async function replying(
  db: Db,
  { id, epoch }: Ticket,
  reply: { to: Address; text: string; message: string | undefined },
  cause: string,
  forgotten: { receipt: string; text: string } | undefined,
): Promise<Action> {
  const idOf = (text: string): string => `replied/${digest(cause, text)}`;
  const recorded = (await repliesSinceLastTurn(db, id))
    .filter(({ eventId, event }) => eventId.startsWith(idOf(event.text)))
    .map(({ receipt, event }) => ({
      receipt,
      text: event.text,
      isThisTurns: event.epoch === epoch,
      isEdit: event.replaces !== undefined,
    }));
  const earlier = forgotten ? [{ ...forgotten, isThisTurns: false }, ...recorded] : recorded;
  const event = { kind: 'replied', epoch, ...reply } as const;
  const [last] = earlier;
  if (!last || (recorded.every(({ isThisTurns, isEdit }) => isThisTurns && !isEdit) && !forgotten))
    return { id: idOf(reply.text), event, done: 'Posted.' };

  const again = `${idOf(reply.text)}/${epoch}`;
  const shown = new Map(earlier.toReversed().map(({ receipt, text }) => [receipt, text]));
  const [same] = [...shown].find(([, text]) => text === reply.text) ?? [];
  if (same) return { id: again, event: { ...event, replaces: same, isRepeat: true }, done: 'Posted.' };
  if (last.isThisTurns) return { id: again, event, done: 'Posted.' };
  const done = `Posted, in place of the reply that you made before you were cut off. If that said more, say it again:\n\n${last.text}`;
  return { id: again, event: { ...event, replaces: last.receipt }, done };
}

/** Gives the refusal if the fields do not go together. */
function parseReport(
  input: z.infer<typeof workerTools.report.input>,
  commit: string | undefined,
): Report | string {
  const { state, summary, question, title, body, resolves } = input;
  if (question !== undefined && ['ready', 'plan', 'progress', 'dropped'].includes(state)) {
    return `A ${state} report cannot ask a question. Report waiting with it, or leave it out.`;
  }
  if (state === 'plan') {
    // What a forge would not show cannot be approved, so it is no part of the plan.
    const plan = visibleText(summary).trim();
    return plan
      ? { state, summary: plan }
      : 'A reader would see nothing of this plan. Write it as plain text.';
  }
  if (state !== 'ready') return { state, summary, question };
  return commit
    ? { state, commit, summary, title, body, resolves }
    : 'No commit was handed in. Report again.';
}

function afterReport({ needsPlan }: Ticket, { state }: Report): string {
  if (state === 'progress') return 'Recorded. Carry on, and report again before you end your turn.';
  if (state === 'plan')
    return 'Recorded. End your turn: the plan is then posted, and you are woken by the answer.';
  if (state !== 'ready') return 'Recorded. End your turn.';
  if (needsPlan)
    return 'Recorded, but no plan is approved, so no commit will be pushed. If you have changes to make, report plan instead. Else end your turn.';
  return (
    'Recorded. End your turn: Steward then checks and delivers your commits. ' +
    'With no new commit, your summary is posted only if someone is still waiting for an answer.'
  );
}

function unappliedText(ticket: Ticket, report: Report): string {
  const pull = openPull(ticket);
  const hasText = report.state === 'ready' && (report.title !== undefined || report.body !== undefined);
  return hasText && pull && !isStewards(pull)
    ? " The pull request is a person's, so its title and description stay as they are."
    : '';
}

function usualPlace(ticket: Ticket): Address {
  const pull = openPull(ticket);
  return ticket.asker ?? (pull ? { thread: pull.thread } : ticket.origin);
}

/** Where a message or an inline comment was written. A thread that is only followed cannot be written to. */
async function findReplyAddress(db: Db, ticket: Ticket, id: string): Promise<Address | undefined> {
  const held = heldInTurn(ticket).find((input) => input.id === id);
  if (held) return held.to;
  const heard = (await heardBy(db, ticket.id, answerable)).map(({ event }) => event.trigger);
  for (const trigger of [...heard, ...(await readTicketRequests(db, ticket))]) {
    const { thread } = trigger;
    if (!ticket.subscriptions.some((known) => known.thread === thread && !known.followed)) continue;
    if (trigger.id === id) return replyAddress(trigger);
    const inline =
      trigger.kind === 'message' && trigger.review?.comments.find((comment) => comment.id === id);
    if (inline) return { thread, anchor: inline.anchor };
  }
  return undefined;
}
