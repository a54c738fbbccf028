import { z } from 'zod';

// Times are in milliseconds, by the service's clock.

const chat = z.object({
  direct: z.boolean(),
  name: z.string().optional(),
  /** Up to when a sweep has read it, and up to when a thorough one has. */
  read: z.number(),
  searched: z.number(),
  /** What the running sweep still owes it. */
  due: z.enum(['quick', 'thorough']).optional(),
  /** Since when the bot is not in it. */
  left: z.number().optional(),
  trouble: z.string().optional(),
});

const thread = z.object({
  /** Its first trigger. What was said before stays context, and never becomes a trigger later. */
  since: z.number(),
  /** Its latest trigger. */
  active: z.number(),
  topic: z.string().optional(),
});

const cursor = z.object({
  /** The first start. Nothing older is searched for. */
  start: z.number(),
  /** When the latest sweep began. */
  swept: z.number(),
  /** Why that sweep could not list the bot's chats. */
  trouble: z.string().optional(),
  /** Where the service lists no direct chats, this is the only record of them. */
  chats: z.record(z.string(), chat),
  /** The threads that had a trigger lately, by id. */
  threads: z.record(z.string(), thread),
});

export type ChatCursor = z.output<typeof cursor>;
export type ChatState = z.output<typeof chat>;

export const readCursor = (written: string): ChatCursor => cursor.parse(JSON.parse(written));

/** A chat that is new to the cursor may have been in use since the last sweep. */
export function chatIn(position: ChatCursor, id: string, direct: boolean): ChatState {
  return (position.chats[id] ??= { direct, read: position.swept, searched: position.swept });
}
