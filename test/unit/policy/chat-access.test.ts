import assert from 'node:assert/strict';
import { parseSettings } from '../../../src/config/index.ts';
import { configuredChatAccess } from '../../../src/config/repository.ts';
import { openToChat } from '../../../src/policy/chat-access.ts';
import { gate } from '../../../src/policy/gate.ts';
import { widestPolicy } from '../../../src/policy/widest-policy.ts';

const settings = (feishu = '', rest = '') =>
  parseSettings(
    'steward.yaml',
    `github: { repository: "acme/*" }\nagent: { model: a/b }\npolicy: { allow: [owner], mode: "off" }\n${rest}\n` +
      `feishu:\n  appId: cli_0123456789abcdef\n  ${feishu}`,
  );
const repository = (key, name, isPrivate, formerNames = []) => ({
  key,
  forge: 'github',
  name,
  isPrivate,
  formerNames,
});
const served = [
  repository('github:1', 'acme/docs', false),
  repository('github:2', 'acme/lib-a', true, ['acme/old']),
  repository('github:3', 'acme/vault', true),
];
const open = (feishu, scope = 'feishu:oc_1', among = served) =>
  openToChat(among, { scope, thread: 'feishu:oc_1:om_1' }, configuredChatAccess(settings(feishu)))
    .map(({ name }) => name)
    .join(' ');

describe('the repositories that a chat may ask about', () => {
  it('are by default the public ones, and one that is or was the only one', () => {
    assert.equal(open(''), 'acme/docs');
    assert.equal(open('repositories:'), 'acme/docs');
    const alone = configuredChatAccess({ ...settings(), github: { repositories: ['acme/vault'] } });
    assert.deepEqual(openToChat([served[2]], { scope: 'feishu:oc_1', thread: 'feishu:oc_1:om_1' }, alone), [
      served[2],
    ]);
    assert.equal(open('', undefined, [repository('github', 'acme/first', true), served[2]]), 'acme/first');
  });

  it('do not come to include a private one when all the others are archived or gone', () => {
    assert.equal(open('', undefined, [served[2]]), '');
  });

  it('are exactly those listed, for all chats or for each', () => {
    assert.equal(open('repositories: ["Acme/lib-*"]'), 'acme/lib-a');
    assert.equal(open('repositories: https://github.com/acme/old'), 'acme/lib-a');
    assert.equal(open('repositories: []'), '');
    const each = 'repositories: { oc_1: ["acme/*"], direct: acme/vault }';
    assert.deepEqual(
      ['feishu:oc_1', 'feishu:direct', 'feishu:oc_2'].map((scope) => open(each, scope)),
      ['acme/docs acme/lib-a acme/vault', 'acme/vault', 'acme/docs'],
    );
  });

  it('are refused where the list is wrong', () => {
    assert.throws(() => open('repositories: [docs]'), /feishu\.repositories.*"docs".*OWNER\/NAME/);
    assert.throws(
      () => open('repositories: [acne/docs]'),
      /"acne\/docs", which is not among the repositories/,
    );
    assert.throws(() => open('repositories: { general: [acme/docs] }'), /general is not a chat/);
  });
});

describe('the gate of a message with no repository yet', () => {
  it("admits what any repository's would", () => {
    const overrides = `repositories:
  acme/docs: { policy: { allow: ["feishu:ou_1"] } }
  acme/vault: { policy: { admission: { feishu: { oc_1: { othersAddressed: explicit } } } } }`;
    const widest = widestPolicy(settings('', overrides).policy);
    const strengthIn = (scope) =>
      gate({ kind: 'message', scope, addressed: true }, 'outsider', widest).strength;

    assert.deepEqual(widest.allow, ['owner', 'feishu:ou_1']);
    assert.deepEqual([strengthIn('feishu:oc_1'), strengthIn('feishu:oc_2')], ['explicit', null]);
  });
});
