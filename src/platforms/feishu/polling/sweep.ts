import ms from 'ms';
import { FeishuError } from '../feishu-error.ts';
import { gather } from '../history.ts';
import { placeOf, threadIdOf } from '../references.ts';
import type { ChatState } from './cursor.ts';
import type { Findings, FeishuPoll } from './findings.ts';

/** A message can show up in history later than its time says. */
const overlap = ms('2m');
/** A chat's history leaves out the replies in topics, so a thorough sweep opens the topics this young. */
const topicAge = ms('3d');

/** Reads what a chat's events may not have told: its history, and that of the topics that matter. */
export async function sweepChat(
  context: FeishuPoll,
  findings: Findings,
  id: string,
  chat: ChatState,
): Promise<void> {
  const { cursor, history, request } = context;
  const thorough = chat.due === 'thorough';
  const since = Math.max(cursor.start, (thorough ? chat.searched : chat.read) - overlap);

  const topics = new Set<string>();
  const inChat = (await gather(history.chat(id, thorough ? since - topicAge : since))).reverse();
  for (const message of inChat) {
    if (message.at >= since || message.recalled) findings.add(message);
    if (message.topic) topics.add(message.topic);
  }

  const seen = new Set(inChat.filter((message) => message.id === message.root).map(threadIdOf));
  const followed = new Set([...request.watched, ...(thorough ? Object.keys(cursor.threads) : [])]);
  for (const thread of followed) {
    if (placeOf(thread).chat !== id || seen.has(thread)) continue;
    const topic = await topicOf(context, findings, thread, thorough).catch(nothingIfGone);
    if (topic) topics.add(topic);
  }
  for (const topic of topics) {
    const replies = (await gather(history.topic(topic, since)).catch(nothingIfGone)) ?? [];
    for (const message of replies.reverse()) findings.add(message);
  }

  chat.read = cursor.swept;
  if (thorough) chat.searched = cursor.swept;
}

/** A thorough sweep reads the root in any case, to learn of a recall that no event told. */
async function topicOf(
  { cursor, history }: FeishuPoll,
  findings: Findings,
  thread: string,
  thorough: boolean,
): Promise<string | undefined> {
  const lately = cursor.threads[thread];
  if (lately?.topic && !thorough) return lately.topic;
  const place = placeOf(thread);
  const root = await history.message(place.root);
  if (root === 'recalled' || (root !== 'malformed' && root.recalled)) findings.rootRecalled(place);
  if (typeof root === 'string') return lately?.topic;
  if (lately) lately.topic = root.topic;
  return root.topic;
}

function nothingIfGone(error: unknown): undefined {
  if (error instanceof FeishuError && error.fault.kind === 'gone') return undefined;
  throw error;
}
