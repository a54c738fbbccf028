import type { FeishuSettings } from '../config/feishu-section.ts';
import type { Secrets } from '../config/secrets.ts';
import type { Source } from '../platforms/source.ts';

/** The SDK is large, so only those who use Feishu load it. A missing or wrong secret shows as a problem. */
export async function openFeishu(feishu: FeishuSettings, secrets: Secrets): Promise<Source> {
  const { feishuSource } = await import('../platforms/feishu/index.ts');
  return feishuSource({ ...feishu, appSecret: secrets.env.FEISHU_APP_SECRET ?? '' });
}
