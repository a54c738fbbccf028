import { z } from 'zod';

const id = z.string().regex(/^\w+$/);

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
  }),
]);

/** What a hint tells a poll: where to look, never what was said. */
export type FeishuHint = z.output<typeof hint>;

export const writeHint = (what: FeishuHint): string => JSON.stringify(what);

/** Anyone who can signal the source can send it one, so an unknown hint only asks for a look at everything. */
export function readHint(written: string): FeishuHint {
  try {
    return hint.parse(JSON.parse(written));
  } catch {
    return { kind: 'chats' };
  }
}
