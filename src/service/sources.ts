import { repliesOn } from '../app/queries/replies.ts';
import type { FeishuSettings, SlackSettings } from '../config/chat-sections.ts';
import type { Settings } from '../config/index.ts';
import type { Secrets } from '../config/secrets.ts';
import type { Db } from '../ledger/database.ts';
import { findThread, triggersWith } from '../ledger/triggers.ts';
import type { FeishuOptions } from '../platforms/feishu/index.ts';
import { operatorSource } from '../platforms/operator/index.ts';
import type { SlackOptions } from '../platforms/slack/index.ts';
import type { Source } from '../platforms/source.ts';

/** The SDKs are large, so each is loaded only where its chat is set up. A missing or wrong secret shows as a problem. */
export async function openChats({ feishu, slack }: Settings, secrets: Secrets): Promise<Source[]> {
  const chats: Source[] = [];
  if (feishu) {
    const { feishuSource } = await import('../platforms/feishu/index.ts');
    chats.push(feishuSource(feishuOptions(feishu, secrets)));
  }
  if (slack) {
    const { slackSource } = await import('../platforms/slack/index.ts');
    chats.push(slackSource(slackOptions(slack, secrets)));
  }
  return chats;
}

export function feishuOptions(feishu: FeishuSettings, { env }: Secrets): FeishuOptions {
  return { ...feishu, appSecret: env.FEISHU_APP_SECRET ?? '' };
}

export function slackOptions(slack: SlackSettings, { slack: tokens }: Secrets): SlackOptions {
  return { ...slack, botToken: tokens?.botToken ?? '', appToken: tokens?.appToken ?? '' };
}

export function openOperatorSource(db: Db): Source {
  return operatorSource(async (id) => {
    const thread = await findThread(db, id);
    if (!thread) return undefined;
    const triggers = await triggersWith(db, 'thread', id);
    const sent = (await repliesOn(db, id)).filter(({ state }) => state === 'sent');
    return {
      thread,
      messages: triggers.flatMap(({ body }) => (body.kind === 'message' ? [body] : [])),
      replies: sent.map(({ key, at, text }) => ({ id: key, at, text })),
    };
  });
}
