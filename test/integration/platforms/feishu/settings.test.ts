import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { parse } from 'yaml';
import { feishuSection } from '../../../../src/config/chat-sections.ts';
import { policySection } from '../../../../src/config/policy-section.ts';
import { gate } from '../../../../src/policy/gate.ts';

const policy = (yaml) => policySection.parse(parse(yaml));
const appId = 'cli_0123456789abcdef';

describe('the settings of Feishu', () => {
  it('keep the letter case of ids in the allow list, however YAML reads the entry', () => {
    const entries = ['Owner', 'Feishu:ou_aB1', 'feishu: ou_aB2', 'feishu:chat:oc_aB3', 'feishu:chat: oc_aB4'];
    const { allow } = policy(`allow:\n${entries.map((entry) => `  - ${entry}\n`).join('')}`);
    assert.deepEqual(allow, [
      'owner',
      'feishu:ou_aB1',
      'feishu:ou_aB2',
      'feishu:chat:oc_aB3',
      'feishu:chat:oc_aB4',
    ]);
  });

  it('take no id for a login, and no chat for a person', () => {
    for (const entry of [
      `ou_${'a1'.repeat(16)}`,
      'feishu:oc_a1',
      'feishu:chat:ou_a1',
      'feishu:alice',
      'lark:ou_a1',
    ]) {
      assert.throws(() => policy(`allow: ["${entry}"]`), /Give a person as feishu:OPEN_ID/);
    }
  });

  it('give a chat its own row of the admission table', () => {
    const rows = (chat) =>
      `allow: [owner]\nadmission:\n  feishu:\n    ${chat}:\n      othersAddressed: explicit`;
    const strength = (chat, scope) =>
      gate({ kind: 'message', scope, addressed: true }, 'outsider', policy(rows(chat))).strength;
    assert.equal(strength('oc_aB1', 'feishu:oc_aB1'), 'explicit');
    assert.equal(strength('direct', 'feishu:direct'), 'explicit');
    assert.equal(strength('oc_aB1', 'feishu:oc_other'), null);
    assert.throws(() => policy(rows('team')), /is not a chat/);
  });

  it('know both services, and refuse an app id that could never connect', () => {
    assert.equal(feishuSection.parse({ appId }).domain, 'https://open.feishu.cn');
    assert.equal(feishuSection.parse({ appId, domain: 'Lark' }).domain, 'https://open.larksuite.com');
    assert.throws(() => feishuSection.parse({ appId: 'cli_123' }), /16 hex digits/);
  });

  it('are all in the manual, whose example loads', async () => {
    const page = await readFile(new URL('../../../../docs/feishu.md', import.meta.url), 'utf8');
    const example = parse(/```yaml\n(.*?)```/s.exec(page)[1]);
    assert.equal(policySection.parse(example.policy).allow.length, 3);
    const settings = await readFile(new URL('../../../../docs/settings.md', import.meta.url), 'utf8');
    const [section] = /## `feishu`[^]*?\n## /.exec(settings);
    const missing = Object.keys(feishuSection.parse(example.feishu)).filter(
      (name) => !section.includes(`| \`${name}\``),
    );
    assert.deepEqual(missing, []);
  });
});
