import { randomBytes } from 'node:crypto';
import { oneLine } from '../../domain/markdown.ts';
import { type Person, samePerson } from '../../domain/person.ts';
import { type Firing, firingThread } from '../../domain/schedule.ts';
import type { Thread, ThreadId } from '../../domain/thread.ts';
import { isoTime } from '../../domain/time.ts';
import { isToken } from '../../domain/token-sender.ts';
import type { Message } from '../../domain/trigger.ts';
import { SourceError } from '../source-error.ts';
import type { Discussion, Post, Source } from '../source.ts';

export const sourceName = 'operator';

/** Whoever can write to the ledger. */
const theOperator: Person = { source: sourceName, id: 'operator', login: 'operator', kind: 'person' };

const freshId = (): string => randomBytes(6).toString('hex');

/** These threads have no page, so each one's id serves as its URL. */
export function newThread(title: string, author = theOperator): Thread {
  const id = `${sourceName}:${freshId()}`;
  return { id, url: id, title: oneLine(title, 80), author, open: true };
}

export function newMessage(thread: ThreadId, text: string, now: number, sender = theOperator): Message {
  const id = `${thread}#${freshId()}`;
  return {
    kind: 'message',
    id,
    thread,
    url: id,
    at: isoTime(now),
    sender,
    text,
    scope: sourceName,
    addressee: 'steward',
  };
}

/** The settings are the operator's, so a schedule asks as the operator does, under its own name. */
export function firingRequest(
  firing: Firing,
  text: string,
  now: number,
): { thread: Thread; message: Message } {
  const sender = { ...theOperator, login: `schedule:${firing.schedule}` };
  const thread = firingThread(firing);
  const id = `${thread}#run`;
  return {
    thread: { ...newThread(text), id: thread, url: thread, author: sender },
    message: { ...newMessage(thread, text, now), id, url: id, sender, firing },
  };
}

/** All that was recorded on one of the operator's threads. */
interface ThreadRecord {
  readonly thread: Thread;
  readonly messages: readonly Message[];
  readonly replies: readonly Pick<Post, 'id' | 'at' | 'text'>[];
}

const steward: Person = { source: sourceName, id: 'steward', login: 'steward', kind: 'bot' };

/** Commands store the operator's messages themselves, and a reply's receipt is all there is of it. */
export function operatorSource(recordOf: (thread: ThreadId) => Promise<ThreadRecord | undefined>): Source {
  return {
    name: sourceName,
    handles: [],
    pollInterval: Infinity,
    settleTime: 0,
    poll: async () => ({ cursor: '', triggers: [], threads: [], skipped: [], more: false }),
    allows: async (person) => samePerson(person, theOperator) || isToken(person),
    threadAt: (reference) => /^operator:(?:[\da-f]+|schedule\/[\w/:.-]+)(?=#|$)/.exec(reference.trim())?.[0],
    async read(thread) {
      const record = await recordOf(thread);
      if (!record) throw new SourceError(`The operator has no thread ${thread}.`, { kind: 'gone' });
      return recordAsDiscussion(record);
    },
    react: () => Promise.resolve(),
    async send({ to }, permit) {
      await permit();
      return to.thread;
    },
    find: async ({ to }) => to.thread,
  };
}

function recordAsDiscussion({ thread, messages, replies }: ThreadRecord): Discussion {
  const posts: Post[] = [
    ...messages.map(({ id, sender, at, text }) => ({ id, author: sender, own: false, at, text })),
    ...replies.map((reply) => ({ ...reply, author: steward, own: true })),
  ];
  return { thread, posts: posts.sort((a, b) => Date.parse(a.at) - Date.parse(b.at)), related: [] };
}
