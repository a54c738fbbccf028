import type { Settings } from '../../config/index.ts';
import type { Secrets } from '../../config/secrets.ts';
import { feishuOptions } from '../../service/sources.ts';
import { attempt, type DoctorFinding } from './finding.ts';

/** Opens no long connection, which would take events from a Steward that is running. */
export async function checkFeishuSetUp({ feishu }: Settings, secrets: Secrets): Promise<DoctorFinding[]> {
  if (!feishu) return [];
  const { Api } = await import('../../platforms/feishu/api.ts');
  const finding = await attempt('feishu', async () => {
    const { appId } = await new Api(feishuOptions(feishu, secrets)).bot();
    return `Signed in as the bot of ${appId}.`;
  });
  return [finding];
}
