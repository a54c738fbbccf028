import * as words from '../../domain/reply-templates.ts';
import { withForgottenCost } from '../../domain/status/comment.ts';
import { statusAnswer } from '../../domain/status/words.ts';
import type { ThreadId } from '../../domain/thread.ts';
import type { Ticket } from '../../domain/ticket.ts';
import { isPaused } from '../../ledger/facts.ts';
import { readStatusFacts } from '../../ledger/progress.ts';
import { readStatusComments } from '../../ledger/status-comments.ts';
import type { Tx } from '../../ledger/transaction.ts';

/** The answer to the command `status`. */
export async function answerStatus(
  { db, now }: Tx,
  thread: ThreadId,
  tickets: readonly Ticket[],
): Promise<string> {
  const answers: string[] = [];
  for (const ticket of tickets) {
    const comments = await readStatusComments(db, ticket.id);
    const facts = withForgottenCost(await readStatusFacts(db, ticket), comments.at(-1));
    answers.push(statusAnswer(facts, now, comments.findLast((each) => each.thread === thread)?.trouble));
  }
  return words.statuses(answers, await isPaused(db));
}
