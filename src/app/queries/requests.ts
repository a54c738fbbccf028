// Requests from the command line, the panel or the API. Each has a thread of its own.
import { oneLine } from '../../domain/markdown.ts';
import { sourceOf, type ThreadId } from '../../domain/thread.ts';
import { senderTokenName } from '../../domain/token-sender.ts';
import type { Message } from '../../domain/trigger.ts';
import type { Db } from '../../ledger/database.ts';
import { readEvals } from '../../ledger/evals.ts';
import { isPaused } from '../../ledger/facts.ts';
import { triggersWith, untreatedTriggers } from '../../ledger/triggers.ts';
import { sourceName } from '../../platforms/operator/index.ts';
import { explain } from './decisions.ts';
import { Refusal } from './refusal.ts';
import { repliesOn } from './replies.ts';

export interface RequestProgress {
  readonly id: ThreadId;
  readonly url: string;
  /** Null while it has not been judged. */
  readonly decision: string | null;
  readonly reason: string | null;
  readonly ticket: string | null;
  /** Only for a pattern of repositories. */
  readonly batch?: string;
  readonly replies: string[];
  readonly heldUp: { readonly cause: 'paused' | 'router' | 'stopped'; readonly reason: string } | null;
}

/** By its thread or its own id. Given a token's name, anyone else's request is as if it did not exist. */
export async function requestNamed(db: Db, written: string, token?: string): Promise<Message> {
  const thread = written.trim().replace(/#.*/s, '');
  const [first] = sourceOf(thread) === sourceName ? await triggersWith(db, 'thread', thread) : [];
  if (first?.body.kind === 'message' && (token === undefined || senderTokenName(first.body.sender) === token))
    return first.body;
  throw new Refusal(
    'unknown',
    `There is no request ${oneLine(written, 200)}. Give the id that it got when it was made.`,
  );
}

export async function queryRequestProgress(
  db: Db,
  message: Message,
  isRunning: boolean,
): Promise<RequestProgress> {
  const { id, url, thread } = message;
  // An answer to Steward's question has the request judged again, which outdates the decision to ask.
  const isUntreated = (await untreatedTriggers(db, thread, Number.MAX_SAFE_INTEGER, 2)).some(
    (row) => row.id !== id,
  );
  const [trigger] = await explain(db, id);
  const isOwed = isUntreated || trigger?.evals.at(-1)?.decision === 'pending';
  const judged = isOwed ? undefined : trigger?.evals.findLast(({ decision }) => decision !== 'void');
  const decision = judged?.decision ?? (trigger?.disposition === 'filtered' ? 'filtered' : null);
  return {
    id: thread,
    url,
    decision,
    reason: judged?.reason ?? (trigger?.disposition === 'filtered' ? trigger.reason : null),
    ticket: judged?.ticket ?? null,
    replies: (await repliesOn(db, thread)).map((reply) => reply.text),
    heldUp: decision === null ? await holdUp(db, message, isRunning) : null,
  };
}

async function holdUp(db: Db, { id, url }: Message, isRunning: boolean): Promise<RequestProgress['heldUp']> {
  if (await isPaused(db))
    return { cause: 'paused', reason: 'Steward is paused, so it waits for `steward resume`.' };
  const waiting = (await readEvals(db, id)).find((row) => row.state === 'pending' && row.waits_for);
  if (waiting) return { cause: 'router', reason: waiting.reason ?? '' };
  if (isRunning) return null;
  return {
    cause: 'stopped',
    reason: `Steward has stopped. The request is kept for its next start, as ${url}`,
  };
}
