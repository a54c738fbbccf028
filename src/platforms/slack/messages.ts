import { z } from 'zod';
import { oneLine } from '../../domain/markdown.ts';
import { type ChatMessage, chatPerson, type ReplyMark } from '../chat/message.ts';
import { unread } from '../chat/text.ts';
import type { SlackBot } from './api.ts';
import { richText, withEmoji } from './emoji.ts';
import { toContent } from './incoming-text.ts';
import { sourceName, tsToTime, threadTs } from './references.ts';

export interface SlackMessage extends ChatMessage {
  /** By the address that `attached` gives a picture, where Slack serves it. */
  readonly downloads: ReadonlyMap<string, string>;
}

const ts = z.string().regex(/^\d{1,12}\.\d{1,9}$/);
const words = z.string().catch('');
/** Slack adds kinds of block and file all the time, so one that is not understood is left out. */
const some = <T>(one: z.ZodType<T>): z.ZodType<T[]> =>
  z
    .array(z.unknown())
    .catch([])
    .transform((all) => all.flatMap((each) => one.safeParse(each).data ?? []));

export const markType = 'steward_reply';
const mark = z.object({
  event_type: z.literal(markType),
  event_payload: z.object({
    key: z.string().regex(/^\w+$/),
    stamp: z.string().optional(),
    part: z.int().min(0).max(999).optional(),
  }),
});

const section = z.object({ type: z.enum(['section', 'header']), text: z.object({ text: z.string() }) });

/** What Steward reads of a message, in an event or in history. Its output parses again. */
export const messageItem = z.object({
  ts,
  thread_ts: ts.nullish(),
  subtype: z.string().nullish(),
  user: z.string().regex(/^\w+$/).nullish(),
  bot_id: z.string().nullish(),
  text: words,
  edited: z.object({ ts }).optional().catch(undefined),
  reply_count: z.number().catch(0),
  latest_reply: ts.optional().catch(undefined),
  metadata: mark.optional().catch(undefined),
  blocks: some(z.union([section, richText])),
  attachments: some(
    z.object({ is_share: z.boolean().catch(false), title: words, text: words, fallback: words }),
  ),
  files: some(z.object({ id: z.string().regex(/^\w+$/), name: words, mimetype: words, url_private: words })),
});
type MessageItem = z.output<typeof messageItem>;

/** Any other subtype is Slack's own news, such as that someone has joined. */
const byPeople = ['file_share', 'thread_broadcast', 'me_message'];

export function toMessage(item: MessageItem, chat: string, bot: SlackBot): SlackMessage {
  const { user, bot_id: botId, subtype, latest_reply: lastReply } = item;
  const place = { chat, root: item.thread_ts ?? item.ts };
  const own = user === bot.userId || (Boolean(botId) && botId === bot.botId);
  const isPerson = user && user !== 'USLACKBOT' && !own && !botId && (!subtype || byPeople.includes(subtype));
  const pictures = item.files.filter(({ mimetype }) => mimetype.startsWith('image/'));
  const marked: ReplyMark | undefined = own ? item.metadata?.event_payload : undefined;
  return {
    ...place,
    ...messageContent(item, bot, Boolean(isPerson)),
    id: item.ts,
    topic: (item.thread_ts ?? item.reply_count > 0) ? threadTs(place) : undefined,
    ...(lastReply && { lastReplyAt: tsToTime(lastReply) }),
    at: tsToTime(item.ts),
    editedAt: item.edited && tsToTime(item.edited.ts),
    sender: chatPerson(sourceName, user ?? botId ?? 'unknown', isPerson ? 'person' : 'bot'),
    own,
    // What stays of a deleted message that has replies.
    recalled: subtype === 'tombstone',
    ...(marked && { mark: marked }),
    ...(pictures.length > 0 && {
      attached: pictures.map(({ id, name }) => ({ address: fileAddress(id), alt: oneLine(name, 200) })),
    }),
    downloads: new Map(pictures.map(({ id, url_private: url }) => [fileAddress(id), url])),
  };
}

const fileAddress = (file: string): string => `slack-file:${file}`;

/** An app's `text` is only a summary of its blocks. Previews of links are left out, since no sender chose their words. */
function messageContent(
  item: MessageItem,
  { userId }: SlackBot,
  isPerson: boolean,
): ReturnType<typeof toContent> {
  const sections = isPerson ? [] : item.blocks.flatMap((block) => ('text' in block ? block.text.text : []));
  const emoji = isPerson ? item.blocks.flatMap((block) => ('elements' in block ? block.elements : [])) : [];
  const { text, addressee } = toContent(sections.join('\n\n') || withEmoji(item.text, emoji), userId);
  const quotes = item.attachments
    .filter(({ is_share: isShared }) => isShared || !isPerson)
    .map(({ title, text: said, fallback }) => toContent(`${title}\n${said}`.trim() || fallback, userId).text)
    .map((quote) => quote.replace(/^/gm, '> '));
  const files = item.files
    .filter(({ mimetype }) => !mimetype.startsWith('image/'))
    .map(({ name }) => unread(`the file ${oneLine(name, 200)}`));
  return { text: [text, ...quotes, ...files].filter(Boolean).join('\n\n'), addressee };
}
