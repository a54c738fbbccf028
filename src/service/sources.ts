import { repliesOn } from '../app/queries/replies.ts';
import type { FeishuSettings } from '../config/feishu-section.ts';
import type { Secrets } from '../config/secrets.ts';
import type { Db } from '../ledger/database.ts';
import { findThread, triggersWith } from '../ledger/triggers.ts';
import { operatorSource } from '../platforms/operator/index.ts';
import type { Source } from '../platforms/source.ts';

/** The SDK is large, so only those who use Feishu load it. A missing or wrong secret shows as a problem. */
export async function openFeishu(feishu: FeishuSettings, secrets: Secrets): Promise<Source> {
  const { feishuSource } = await import('../platforms/feishu/index.ts');
  return feishuSource({ ...feishu, appSecret: secrets.env.FEISHU_APP_SECRET ?? '' });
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
