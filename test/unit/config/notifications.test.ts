import assert from 'node:assert/strict';
import { parseSettings } from '../../../src/config/index.ts';
import { loadSecrets } from '../../../src/config/secrets.ts';
import { settingsText } from '../app/filled-ledger.ts';

const feishu = 'feishu: { appId: cli_0123456789abcdef }\n';
const read = (section, rest = feishu) =>
  parseSettings('/nowhere/steward.yaml', `${settingsText()}${rest}notifications: ${section}\n`);

describe('the settings of notifications', () => {
  it('take an address alone, or receivers with their own topics', () => {
    const about = ['problem', 'approval', 'question', 'blocked', 'failed'];
    assert.deepEqual(read('').notifications, { to: [], delay: 30_000 });
    assert.deepEqual(read('{ to: "Feishu: oc_1" }').notifications.to, [
      { kind: 'chat', address: 'feishu:oc_1', about, signWith: [] },
    ]);
    assert.deepEqual(
      read('{ to: [{ address: "https://x.example/in/", about: Review, repositories: Acme/* }] }')
        .notifications.to,
      [
        {
          kind: 'webhook',
          address: 'https://x.example/in/',
          about: ['review'],
          repositories: ['acme/*'],
          signWith: ['STEWARD_NOTIFICATION_SECRET'],
        },
      ],
    );
  });

  it('name the cause of a slip, and never quote an address', () => {
    for (const [to, words, rest] of [
      ['"#ops"', /notifications\.to.* is no receiver\. Give a chat as slack:/],
      ['x.example/TOKEN', /is no receiver/],
      ['"https://TOKEN@x.example"', /has a login in its URL/],
      ['"https://hooks.slack.com/services/TOKEN"', /a chat's own webhook/],
      ['feishu:oc_1', /feishu, which is not set up/, ''],
      ['[feishu:oc_1, feishu:oc_1]', /same address as an earlier one/],
      ['{ address: "feishu:oc_1", about: [questions] }', /Did you mean question\?/],
      ['{ address: "feishu:oc_1", about: [] }', /about is empty/],
      ['{ address: "feishu:oc_1", signWith: STEWARD_NOTIFICATION_SECRET }', /only for a webhook/],
      ['{ address: "https://x.example", signWith: GITHUB_TOKEN }', /starts with STEWARD_NOTIFICATION_SECRET/],
    ]) {
      assert.throws(
        () => read(`{ to: ${to} }`, rest),
        ({ message }) => (
          assert.match(message, words),
          !message.includes('/TOKEN') && !message.includes('TOKEN@')
        ),
      );
    }
  });

  it("need a webhook's secret, and hide it with or without its prefix", async () => {
    const settings = read('{ to: "https://x.example/TOKEN" }', '');
    const load = (STEWARD_NOTIFICATION_SECRET) =>
      loadSecrets(settings, { GITHUB_TOKEN: 'token', STEWARD_NOTIFICATION_SECRET });
    await assert.rejects(
      load(undefined),
      /SECRET signs the notifications to the webhook at https:\/\/x.example, but is not set\. Make one/,
    );
    for (const weak of ['whsec_c2hvcnQ=', 'a'.repeat(64)])
      await assert.rejects(load(weak), /is not whsec_ and at least 24 bytes/);

    const key = Buffer.alloc(32, 251);
    const { signingKeys, redact } = await load(`whsec_${key.toString('base64')}\r\n`);
    assert.deepEqual(signingKeys, { STEWARD_NOTIFICATION_SECRET: key });
    assert.equal(
      redact(`whsec_${key.toString('base64')} ${key.toString('base64')}`),
      '[redacted] [redacted]',
    );
  });
});
