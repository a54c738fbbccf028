import { z } from 'zod';
import type { Button } from '../../domain/button.ts';
import type { Message } from '../../domain/trigger.ts';
import { gather } from '../chat/adapter.ts';
import { hasCode, unlessRefused } from '../chat/chat-error.ts';
import { noticeSearchedSince } from '../chat/lane.ts';
import { type ChatPlace, chatMessageId, chatPlace, type ReplyMark, threadGone } from '../chat/message.ts';
import { wholeText, withChatStatus } from '../chat/text.ts';
import type { Outgoing, Permit } from '../source.ts';
import type { StatusEdit, StatusEditResult } from '../status-edit.ts';
import { nothingIfNotOffered, type SlackApi } from './api.ts';
import { buttonsBlock } from './buttons.ts';
import { slackAdapter, SlackHistory } from './history.ts';
import { markType, type SlackMessage } from './messages.ts';
import { longestPart, splitIntoParts } from './outgoing-text.ts';
import { messageAt, slackUrl } from './references.ts';
import { codes } from './slack-error.ts';
import type { SlackCall } from './transport.ts';

const posted = z.object({
  ts: z.string(),
  message: z.object({ thread_ts: z.string().nullish() }).optional(),
});
/** Slack takes no edit of more than 4,000 characters. */
const longestEdit = 3900;

/** `texts` become one message. Nothing in them is looked up as a name, and no address in them is fetched. */
function replyContent(texts: readonly string[], key: string, buttons: readonly Button[] = []): object {
  const sections = texts.map((text) => ({
    type: 'section',
    expand: true,
    text: { type: 'mrkdwn', text, verbatim: true },
  }));
  return {
    text: texts.join('\n\n'),
    ...(buttons.length > 0 && { blocks: [...sections, buttonsBlock(buttons, key)] }),
    ...{ parse: 'none', unfurl_links: false, unfurl_media: false },
  };
}

const replyMetadata = (mark: ReplyMark): object => ({
  metadata: { event_type: markType, event_payload: mark },
});

/**
 * A long reply is several messages, of which the last has the buttons and stands for the whole. So it counts as sent
 * only once all of it can be read, and a second attempt posts only what the first did not.
 */
export async function send(api: SlackApi, reply: Outgoing, permit: Permit): Promise<string> {
  const { key, stamp, buttons } = reply;
  const place = chatPlace(reply.to.thread);
  const earlier = splitIntoParts(wholeText(reply));
  const last = earlier.pop() ?? '';
  const standing =
    earlier.length > 0 ? ((await postsWithKey(api, reply).catch(nothingIfNotOffered)) ?? []) : [];
  return api.lane.write(async (signal) => {
    for (const [part, text] of earlier.entries()) {
      if (standing.some(({ mark }) => mark?.part === part)) continue;
      await post(api, place, { ...replyContent([text], key), ...replyMetadata({ key, part }) }, signal);
    }
    return post(
      api,
      place,
      { ...replyContent([last], key, buttons), ...replyMetadata({ key, stamp }) },
      signal,
    );
  }, permit);
}

async function post(api: SlackApi, place: ChatPlace, content: object, signal?: AbortSignal): Promise<string> {
  const { chat, root } = place;
  const fields = { ...content, channel: chat, thread_ts: root || undefined };
  const call = { doing: `post in ${chat}`, method: 'chat.postMessage', fields, signal };
  const { ts, message } = await api.call(posted, call);
  // A reply to a message that is deleted can land in the channel itself.
  const mayHaveStrayed = root && message && !message.thread_ts;
  if (
    mayHaveStrayed &&
    (await new SlackHistory(api).message(place, root).catch(() => undefined)) === 'recalled'
  ) {
    await unlessRefused(api.call(z.unknown(), deleteCall(chat, ts)));
    throw threadGone(slackAdapter(api), place);
  }
  return slackUrl({ chat, root: root || ts }, ts);
}

const deleteCall = (channel: string, ts: string): SlackCall => ({
  doing: `delete a message in ${channel}`,
  method: 'chat.delete',
  fields: { channel, ts },
});

/** Oldest first. */
async function postsWithKey(api: SlackApi, reply: Outgoing): Promise<SlackMessage[]> {
  const place = chatPlace(reply.to.thread);
  const history = new SlackHistory(api);
  const all = place.root
    ? await history.thread(place)
    : (await gather(history.chat(place.chat, noticeSearchedSince(reply)))).reverse();
  return all.filter(({ mark }) => mark?.key === reply.key);
}

function urlAmong(posts: readonly SlackMessage[]): string | undefined {
  const last = posts.find(({ mark }) => mark?.part === undefined);
  return last && slackUrl(last, last.id);
}

export const find = async (api: SlackApi, reply: Outgoing): Promise<string | undefined> =>
  urlAmong(await postsWithKey(api, reply));

export async function removeCopies(api: SlackApi, reply: Outgoing): Promise<string | undefined> {
  const posts = await postsWithKey(api, reply);
  const kept = new Set<number | undefined>();
  for (const { chat, id, mark } of posts) {
    if (kept.has(mark?.part))
      await unlessRefused(api.lane.write(() => api.call(z.unknown(), deleteCall(chat, id))));
    kept.add(mark?.part);
  }
  return urlAmong(posts);
}

/** Blocks that an edit does not name would stay. */
const updateCall = ({ chat, id }: { chat: string; id: string }, content: object): SlackCall => ({
  doing: `edit a message in ${chat}`,
  method: 'chat.update',
  fields: { blocks: [], ...content, channel: chat, ts: id },
});

/** Only one message can take the place of one message. Any other text must go out as a new reply. */
export async function edit(api: SlackApi, url: string, reply: Outgoing): Promise<boolean> {
  const { key, stamp, buttons } = reply;
  const [message, parts] = [messageAt(url), splitIntoParts(wholeText(reply))];
  if (!message || parts.length > 1) return false;
  const standing = (await postsWithKey(api, reply).catch(nothingIfNotOffered)) ?? [];
  if (standing.some(({ mark }) => mark?.part !== undefined)) return false;
  const call = updateCall(message, {
    ...replyContent(parts, key, buttons),
    ...replyMetadata({ key, stamp }),
  });
  return unlessRefused(api.lane.write(() => api.call(z.unknown(), call)));
}

/** Only its author can edit a message, so nothing is read first. An edit that names no metadata keeps the key. */
export async function showStatus(api: SlackApi, status: StatusEdit): Promise<StatusEditResult> {
  const { url, reply, isUrgent } = status;
  const message = messageAt(url);
  if (!message) return 'frozen';
  api.lane.spareWrites.spend(isUrgent);
  const { text, buttons, signal } = await status.permit(undefined);
  const words = splitIntoParts(wholeText(reply)).at(-1) ?? '';
  const [shown] = splitIntoParts(withChatStatus('', text), Math.min(longestPart, longestEdit - words.length));
  try {
    await api.call(z.unknown(), {
      ...updateCall(message, replyContent([words, shown], reply.key, buttons)),
      signal,
    });
    return 'shown';
  } catch (error) {
    if (hasCode(error, [...codes.noMoreEdits, ...codes.notOffered])) return 'frozen';
    if (hasCode(error, codes.deleted)) return 'missing';
    throw error;
  }
}

/** Slack counts reactions apart from posts, so the eyes hold up no reply. A press has no message to put them on. */
export async function react(api: SlackApi, { id, thread, button }: Message): Promise<void> {
  if (button) return;
  const fields = { channel: chatPlace(thread).chat, timestamp: chatMessageId(id), name: 'eyes' };
  await api
    .call(z.unknown(), { doing: `react in ${fields.channel}`, method: 'reactions.add', fields })
    .catch((error: unknown) => {
      if (!hasCode(error, ['already_reacted', ...codes.deleted, ...codes.notOffered])) throw error;
    });
}
