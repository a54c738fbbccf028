import type { ThreadId } from '../../domain/thread.ts';
import { chatMessageId } from '../chat/message.ts';
import type { Api } from './api.ts';
import { readDiscussion } from './history.ts';
import { imageKeyAt } from './incoming-text.ts';

/** Feishu serves an image only under the message that carries it, and that is looked for in this thread alone. */
export async function openAttachment(
  api: Api,
  thread: ThreadId,
  address: string,
  signal: AbortSignal,
): Promise<AsyncIterable<Uint8Array> | undefined> {
  const key = imageKeyAt(address);
  if (!key) return undefined;
  const post = (await readDiscussion(api, thread)).posts.find(({ text }) => text.includes(`(${address})`));
  return post && api.download(`im/v1/messages/${chatMessageId(post.id)}/resources/${key}?type=image`, signal);
}
