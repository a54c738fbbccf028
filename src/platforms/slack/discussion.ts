import type { Thread, ThreadId } from '../../domain/thread.ts';
import { malformed } from '../chat/chat-error.ts';
import { chatPlace, toDiscussion } from '../chat/message.ts';
import { download } from '../shared/attachments.ts';
import type { Discussion } from '../source.ts';
import { nothingIfNotOffered, type SlackApi } from './api.ts';
import { slackAdapter, SlackHistory } from './history.ts';

/** Where the thread cannot be listed, a request is judged by its own words. */
export async function readDiscussion(api: SlackApi, thread: ThreadId, known?: Thread): Promise<Discussion> {
  const place = chatPlace(thread);
  const messages = (await new SlackHistory(api).thread(place).catch(nothingIfNotOffered)) ?? [];
  const root = messages.find(({ id }) => id === place.root);
  if (root) return toDiscussion(slackAdapter(api), root, messages);
  if (known) return { thread: known, posts: [], related: [] };
  throw malformed(`read a thread in ${place.chat} on Slack`);
}

/** A file that is kept elsewhere has its owner's address, to which the token must not go. */
export async function openAttachment(
  api: SlackApi,
  thread: ThreadId,
  address: string,
  signal: AbortSignal,
): Promise<AsyncIterable<Uint8Array> | undefined> {
  if (!address.startsWith('slack-file:')) return undefined;
  const messages = await new SlackHistory(api, signal).thread(chatPlace(thread));
  const url = URL.parse(messages.map(({ downloads }) => downloads.get(address)).find(Boolean) ?? '');
  const home = new URL(api.options.apiUrl);
  if (!url || ![home.origin, `https://files.${home.host}`].includes(url.origin)) return undefined;
  const headers = { authorization: `Bearer ${api.transport.token('SLACK_BOT_TOKEN')}` };
  return download(api.transport.fetch, url.href, { headers, signal });
}
