import { randomBytes } from 'node:crypto';
import { oneLine } from '../../domain/markdown.ts';
import type { Person } from '../../domain/person.ts';
import type { Thread, ThreadId } from '../../domain/thread.ts';
import { isoTime } from '../../domain/time.ts';
import type { Message } from '../../domain/trigger.ts';

export const sourceName = 'operator';

/** Whoever can write to the ledger. */
export const theOperator: Person = { source: sourceName, id: 'operator', login: 'operator', kind: 'person' };

const freshId = (): string => randomBytes(6).toString('hex');

/** These threads have no page, so each one's id serves as its URL. */
export function newThread(title: string): Thread {
  const id = `${sourceName}:${freshId()}`;
  return { id, url: id, title: oneLine(title, 80), author: theOperator, open: true };
}

export function newMessage(thread: ThreadId, text: string, now: number): Message {
  const id = `${thread}#${freshId()}`;
  return {
    kind: 'message',
    id,
    thread,
    url: id,
    at: isoTime(now),
    sender: theOperator,
    text,
    scope: sourceName,
    addressee: 'steward',
  };
}
