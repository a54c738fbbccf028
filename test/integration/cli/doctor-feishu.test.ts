import assert from 'node:assert/strict';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { checkFeishuSetUp } from '../../../src/cli/doctor/feishu.ts';
import { parseSettings } from '../../../src/config/index.ts';
import { loadSecrets } from '../../../src/config/secrets.ts';
import { startFeishu } from '../../support/feishu/index.ts';

describe("the doctor's look at Feishu", () => {
  let feishu, dir;
  before(async () => {
    [feishu, dir] = await Promise.all([startFeishu(), mkdtemp(path.join(tmpdir(), 'steward-feishu-'))]);
  });
  after(() => Promise.all([feishu.close(), rm(dir, { recursive: true })]));

  async function doctor(env) {
    const settings = parseSettings(
      path.join(dir, 'steward.yaml'),
      `github: { repository: acme/docs }\nagent: { use: custom, command: [x] }\npolicy: { allow: [owner] }\n` +
        `feishu: { appId: ${feishu.appId}, domain: "${feishu.url}" }\n`,
    );
    const findings = await checkFeishuSetUp(
      settings,
      await loadSecrets(settings, { GITHUB_TOKEN: 'x', ...env }),
    );
    return findings.map(({ state, message }) => `${state}: ${message}`).join();
  }

  it('signs in', async () => {
    const said = await doctor({ FEISHU_APP_SECRET: feishu.appSecret });
    assert.equal(said, `ok: Signed in as the bot of ${feishu.appId}.`);
  });

  it('names a secret that is missing or wrong, and does not show it', async () => {
    assert.match(await doctor({}), /^failed: FEISHU_APP_SECRET is not set/);
    const said = await doctor({ FEISHU_APP_SECRET: 'not-the-secret' });
    assert.match(said, /^failed: .*Check feishu.appId, feishu.domain and FEISHU_APP_SECRET/);
    assert.doesNotMatch(said, /not-the-secret/);
  });
});
