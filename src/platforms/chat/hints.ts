import { z } from 'zod';

const id = z.string().regex(/^[\w.]+$/);

const hint = z.discriminatedUnion('kind', [
  /** Events may have been missed. */
  z.object({ kind: z.literal('connected') }),
  /** The bot joined or left a chat. */
  z.object({ kind: z.literal('chats') }),
  z.object({ kind: z.literal('recalled'), chat: id, message: id }),
  z.object({
    kind: z.literal('message'),
    chat: id,
    message: id,
    root: id,
    direct: z.boolean(),
    /** It is a trigger even if Steward does not know its thread. */
    wanted: z.boolean(),
    /** Only where an event holds the whole message, which then need not be read. */
    event: z.unknown().optional(),
  }),
]);

/** What an event tells a poll. */
export type ChatHint = z.output<typeof hint>;
type NewMessageHint = Extract<ChatHint, { kind: 'message' }>;

/** Talk that is plainly not for Steward gives none, and so costs nothing. */
export function messageHint(
  { mentioned, ...message }: Omit<NewMessageHint, 'kind' | 'wanted'> & { readonly mentioned: boolean },
  readAll: readonly string[],
): ChatHint | undefined {
  const wanted = message.direct || mentioned || readAll.includes(message.chat);
  return wanted || message.root !== message.message ? { kind: 'message', ...message, wanted } : undefined;
}

export const writeHint = (what: ChatHint): string => JSON.stringify(what);

/** An unknown hint only asks for a look at everything. */
export function readHint(written: string): ChatHint {
  try {
    return hint.parse(JSON.parse(written));
  } catch {
    return { kind: 'chats' };
  }
}
