import assert from 'node:assert/strict';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { PassThrough } from 'node:stream';
import { Command } from 'commander';
import { parse } from 'yaml';
import { policyAsSettings } from '../../../../src/app/queries/policies.ts';
import { checkSlackSetUp } from '../../../../src/cli/doctor/slack.ts';
import { addInit } from '../../../../src/cli/commands/init.ts';
import { parseSettings } from '../../../../src/config/index.ts';
import { loadSecrets } from '../../../../src/config/secrets.ts';
import { gather } from '../../../../src/platforms/chat/adapter.ts';
import { startSlack } from '../../../support/slack/index.ts';

describe('setting Slack up', () => {
  let slack, dir;
  beforeEach(
    async () =>
      ([slack, dir] = await Promise.all([startSlack(), mkdtemp(path.join(tmpdir(), 'steward-slack-'))])),
  );
  afterEach(() => Promise.all([slack.close(), rm(dir, { recursive: true })]));

  const settingsWith = (more: string) =>
    parseSettings(
      path.join(dir, 'steward.yaml'),
      `github: { repository: acme/docs }\nagent: { use: custom, command: [x] }\n${more}`,
    );
  const allowing = (...entries: string[]) =>
    `policy:\n  allow:\n${entries.map((entry) => `    - ${entry}\n`).join('')}`;
  async function doctor(allow: string[], more = '', env = slack.env) {
    const settings = settingsWith(`slack: { apiUrl: "${slack.apiUrl}"${more} }\n${allowing(...allow)}`);
    const findings = await gather(
      checkSlackSetUp(settings, await loadSecrets(settings, { GITHUB_TOKEN: 'x', ...env })),
    );
    return findings.map(({ state, message }) => `${state}: ${message}`);
  }

  it('takes an empty section, and ids however YAML reads the entry', () => {
    const entries = allowing('Slack:U0A', 'slack: W0B', 'slack:channel:C0C', 'slack:channel: G0D');
    for (const section of ['slack: {}', 'slack:']) {
      const { slack: read, policy } = settingsWith(`${section}\n${entries}`);
      assert.equal(read.apiUrl, 'https://slack.com/api');
      assert.deepEqual(policy.allow, ['slack:U0A', 'slack:W0B', 'slack:channel:C0C', 'slack:channel:G0D']);
    }
  });

  it('takes no name for an id, no id for a login, and no token in the file', () => {
    for (const entry of [
      'slack:ursula',
      '"slack:@alice"',
      'slack:C0TEAM',
      'slack:channel:general',
      'U012AB3CD4E',
    ])
      assert.throws(() => settingsWith(allowing(entry)), /Give a person as slack:MEMBER_ID/);
    const refused = (section: string, words: RegExp) =>
      assert.throws(() => settingsWith(`slack: ${section}\n${allowing('owner')}`), words);
    refused('{ repositories: { "#docs": acme/docs } }', /is not a channel/);
    refused('{ repositories: { C0TEAM: other/repo } }', /slack\.repositories has "other\/repo"/);
    refused(`{ apiUrl: ${slack.env.SLACK_APP_TOKEN} }`, /looks like a secret/);
  });

  it("writes each chat's rows of the admission table back under its own name", () => {
    const rows =
      '  admission:\n    slack: { C0TEAM: { othersAddressed: explicit } }\n    feishu: { direct: {} }\n';
    const { admission } = parse(policyAsSettings(settingsWith(allowing('owner') + rows).policy)).policy;
    assert.deepEqual(
      [admission.slack.C0TEAM.othersAddressed, Object.keys(admission.feishu)],
      ['explicit', ['direct']],
    );
  });

  it('hides both tokens, and gives them to no agent', async () => {
    const { redact } = await loadSecrets(settingsWith(allowing('owner')), {
      GITHUB_TOKEN: 'x',
      ...slack.env,
    });
    assert.equal(redact(Object.values(slack.env).join(' ')), '[redacted] [redacted]');
    const listed =
      'github: { repository: a/b }\nagent: { use: custom, command: [x], env: [SLACK_BOT_TOKEN] }\n';
    assert.throws(() => parseSettings('', listed + allowing('owner')), /may not list/);
  });

  it('has `init` write the section and say where the manifest and the tokens are', async () => {
    const [file, output] = [path.join(dir, 'steward.yaml'), new PassThrough()];
    const program = new Command().option('--config <file>');
    addInit(program, { input: new PassThrough(), output }, {});
    const flags = '--repository acme/docs --allow owner slack:U0ALICE --agent custom --command x';
    await program.parseAsync(['--config', file, 'init', ...flags.split(' '), '--api-url', slack.apiUrl], {
      from: 'user',
    });

    assert.ok(parseSettings(file, await readFile(file, 'utf8')).slack);
    assert.match(await readFile(path.join(dir, '.env'), 'utf8'), /^SLACK_BOT_TOKEN=\nSLACK_APP_TOKEN=$/m);
    const [manifest] = /\S+slack-manifest\.json/.exec(String(output.read()));
    assert.equal(JSON.parse(await readFile(manifest, 'utf8')).settings.socket_mode_enabled, true);
  });

  it('has `doctor` pass a sound one, without a post or a connection', async () => {
    await slack.as('alice').write(slack.team, 'Hello');
    assert.deepEqual(await doctor(['slack:U0ALICE', 'slack:channel:C0TEAM']), [
      'ok: Signed in as steward in Acme. Both tokens work.',
    ]);
    assert.deepEqual([slack.team.messages.length, slack.events.connections], [1, 0]);

    slack.faults.fail({ method: 'conversations.replies' }, 'missing_scope', { needed: 'channels:history' });
    assert.match(
      (await doctor(['slack:U0ALICE'])).join(),
      /^failed: Could not read a thread.*channels:history/,
    );
  });

  it('has `doctor` name who and what will not work', async () => {
    assert.match((await doctor(['owner']))[1], /^warning: policy.allow names nobody on Slack/);
    assert.match(
      (await doctor(['slack:U0GUS', 'slack:U0EVE'], ', repositories: { C0OTHER: acme/docs }')).join('\n'),
      /C0OTHER, which the bot is not in[^]*U0GUS is a guest[^]*U0EVE belongs to another workspace/,
    );
    const { SLACK_BOT_TOKEN } = slack.env;
    assert.match(
      (await doctor(['owner'], '', { SLACK_BOT_TOKEN })).join(),
      /^failed: SLACK_APP_TOKEN is not set/,
    );
    slack.world.scopes = slack.world.scopes.filter((scope) => scope !== 'files:read');
    assert.match((await doctor(['owner'])).join(), /^failed: The Slack app lacks files:read/);
  });
});
