import type { Source } from '../intake/source.ts';
import type { Secrets } from './secrets.ts';
import type { FeishuSettings } from './settings/feishu-section.ts';

/** The SDK is large, so only those who use Feishu load it. A missing or wrong secret shows as a problem. */
export async function openFeishu(feishu: FeishuSettings, secrets: Secrets): Promise<Source> {
  const { feishuSource } = await import('../sources/feishu/index.ts');
  return feishuSource({ ...feishu, appSecret: secrets.env.FEISHU_APP_SECRET ?? '' });
}
