import { type Person, samePerson } from '../../domain/person.ts';
import type { Thread, ThreadId } from '../../domain/thread.ts';
import type { Message } from '../../domain/trigger.ts';
import { SourceError } from '../source-error.ts';
import type { Discussion, Post, Source } from '../source.ts';
import { sourceName, theOperator } from './messages.ts';

export { newMessage, newThread, sourceName, theOperator } from './messages.ts';

/** All that was recorded on one of the operator's threads. */
export interface ThreadRecord {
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
    allows: async (person) => samePerson(person, theOperator),
    threadAt: (reference) => /^operator:[\da-f]+(?=#|$)/.exec(reference.trim())?.[0],
    async read(thread) {
      const record = await recordOf(thread);
      if (!record) throw new SourceError(`The operator has no thread ${thread}.`, { kind: 'gone' });
      return discussionOf(record);
    },
    react: () => Promise.resolve(),
    async send({ to }, permit) {
      await permit();
      return to.thread;
    },
    find: async ({ to }) => to.thread,
  };
}

function discussionOf({ thread, messages, replies }: ThreadRecord): Discussion {
  const posts: Post[] = [
    ...messages.map(({ id, sender, at, text }) => ({ id, author: sender, own: false, at, text })),
    ...replies.map((reply) => ({ ...reply, author: steward, own: true })),
  ];
  return { thread, posts: posts.sort((a, b) => Date.parse(a.at) - Date.parse(b.at)), related: [] };
}
