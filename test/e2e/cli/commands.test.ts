import assert from 'node:assert/strict';
import { appendFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { Client } from '@temporalio/client';
import { queryTriggers } from '../../../src/app/queries/index.ts';
import { loadSettings, parsePolicy } from '../../../src/config/index.ts';
import { lockStateDir } from '../../../src/config/state-lock.ts';
import { statePaths } from '../../../src/config/state-paths.ts';
import { addPolicy } from '../../../src/ledger/policies.ts';
import { addReply } from '../../../src/ledger/receipts.ts';
import { externalTarget, openConnection } from '../../../src/temporal/target.ts';
import { eventually } from '../../support/eventually.ts';
import { startGitHub } from '../../support/github/index.ts';
import { startScriptedModel } from '../../support/model/index.ts';
import { acceptance } from '../../support/parts.ts';
import { sharedTemporal } from '../../support/temporal.ts';
import { FilledLedger, policyOf, settingsText, site } from '../../unit/app/filled-ledger.ts';
import { steward } from './steward.ts';

describe('steward', () => {
  let filled: FilledLedger;
  beforeEach(async () => (filled = await FilledLedger.open()));
  afterEach(() => filled.close());

  const run = (...args) => steward(filled.file, args);

  function write(name, text) {
    writeFileSync(path.join(filled.directory, name), text);
    return path.join(filled.directory, name);
  }

  async function temporalEnv() {
    const { address, newNamespace } = await sharedTemporal();
    return { TEMPORAL_ADDRESS: address, TEMPORAL_NAMESPACE: await newNamespace() };
  }

  it('runs compiled code only on the processor and the Node that it was compiled for', async () => {
    async function usesCompiledAfter(change) {
      const spy = `const vm = require('node:vm');
        vm.Script = class extends vm.Script {
          constructor(text, options) { super(text, options); console.error(Boolean(options.cachedData)); }
        };`;
      const env = { NODE_OPTIONS: `--require ${write('spy.cjs', `${spy}${change}`)}` };
      const { status, stderr } = await steward(filled.file, ['--version'], env);
      return [status, stderr];
    }

    assert.deepEqual(await usesCompiledAfter(''), [0, 'true\n']);
    for (const key of ['arch', 'version']) {
      const change = `Object.defineProperty(process, '${key}', { value: 'other' });`;
      assert.deepEqual(await usesCompiledAfter(change), [0, 'false\n']);
    }
  });

  it('shows and filters by repository where there are several', async () => {
    await filled.repository('github:2', 'acme/lib');
    for (const repository of ['github', 'github:2']) await filled.ticket(1, 'Fix', { repository });
    const own = 'repositories: { acme/lib: { policy: { allow: [writer] } } }';
    const file = write('steward.yaml', settingsText().replace('acme/docs', '"acme/*"') + own);
    const { policy } = await loadSettings(file);
    await filled.ledger.transact((tx) => addPolicy(tx, policy));

    const [decisions, show, inLib, pattern] = await Promise.all([
      run('decisions', '--repository', 'lib'),
      run('show', 'acme/lib#1'),
      run('policy', 'show', '--json', '--repository', 'acme/lib'),
      run('policy', 'show', '--repository', 'acme/*'),
    ]);

    assert.match(decisions.stdout, /^DECISION +REPOSITORY .*\naccept +acme\/lib .*\n$/);
    assert.match(show.stdout, /^T-2 [^]*Repository +acme\/lib\n/);
    assert.deepEqual(JSON.parse(inLib.stdout).policy.allow, ['writer']);
    assert.equal(pattern.status, 2);
    assert.match(pattern.stderr, /is a pattern/);
  });

  it('reads with no service and no token, past invalid settings, and keeps text as text', async () => {
    const title = 'Fix \x1b[2J\x9b2J\u202Eit';
    await filled.deliver((await filled.ticket(1, title)).id, 2);
    write('steward.yaml', settingsText('{ allow: [owner'));
    const [status, show] = await Promise.all([run('status', '--json'), run('show', `${site}/pull/2`)]);

    const { running, paused, problems, tickets } = JSON.parse(status.stdout);
    assert.deepEqual([running, paused, problems[0].kind], [false, false, 'invalidSettings']);
    assert.deepEqual([tickets[0].title, tickets[0].stage], [title, 'review']);
    assert.match(show.stdout, /^T-1 +Fix it\n.*npm test passed on c0ffee0.*result, pending\n +Opened/s);
    assert.doesNotMatch(status.stdout + show.stdout, /[^\P{Cc}\n]|\u202E/u);
  });

  it('answers each mistake with one line and its exit status', async () => {
    await filled.ticket(1);
    const mistakes = [
      [run('stauts'), 2, /Did you mean .*status/],
      [run('decisions', '--limit', 'many'), 2, /whole number/],
      [steward(path.join(filled.directory, 'absent.yaml'), ['status']), 2, /steward init/],
      [run('show', 'T-9'), 1, /no ticket T-9/],
      [run('stop', 'T-1'), 1, /not running/],
    ];
    for (const [ran, expected, words] of mistakes) {
      const { status, stdout, stderr } = await ran;
      assert.deepEqual([status, stdout, stderr.split('\n').length], [expected, '', 2], stderr);
      assert.match(stderr, words);
    }
  });

  it('gives one winner of two saves on one base, even before the first start', async () => {
    const file = write('new.yaml', `stateDir: new\n${settingsText()}`);
    assert.deepEqual(JSON.parse((await steward(file, ['status', '--json'])).stdout).tickets, []);
    assert.equal(existsSync(path.join(filled.directory, 'new')), false);

    const save = (text) =>
      steward(file, ['prompts', 'save', 'scope', write(text, `\uFEFF${text}\r\n`), '--base', '0']);
    const saves = await Promise.all([save('first'), save('second')]);
    assert.deepEqual(saves.map(({ status }) => status).sort(), [0, 1]);
    assert.match(saves[0].stderr + saves[1].stderr, /the newest is 1/);
    assert.equal(
      (await steward(file, ['prompts', 'show', 'scope'])).stdout,
      saves[0].status ? 'second\n' : 'first\n',
    );
  });

  it('shows the policy in a form that it can read back', async () => {
    const policy =
      '{ allow: ["007"], rules: [{ id: a, instruction: "b: c" }], admission: { feishu: { direct: {} } } }';
    await filled.setPolicy(policy);
    assert.deepEqual(parsePolicy('shown.yaml', (await run('policy', 'show')).stdout), policyOf(policy));
  });

  it('follows a transcript until the ticket ends', async () => {
    await filled.ticket(1);
    const { logs } = statePaths(filled.settings.stateDir);
    mkdirSync(logs);
    const say = (text) =>
      appendFileSync(`${logs}/T-1.jsonl`, `${JSON.stringify({ at: Date.now(), kind: 'said', text })}\n`);
    say('Looking');
    const following = run('logs', 'T-1', '-f');
    try {
      await eventually(() => following.said.stdout.includes('Looking'));
      say('Done');
    } finally {
      await filled.complete('T-1');
    }
    assert.match((await following).stdout, /said +Looking\n.* said +Done\n$/);
  });

  it('signals the Temporal server that .env names, and waits for the answer to a request', async () => {
    const env = await temporalEnv();
    write(
      '.env',
      Object.entries(env)
        .map((pair) => pair.join('='))
        .join('\n'),
    );
    const connection = await openConnection(externalTarget(env));
    const lock = lockStateDir(filled.settings.stateDir);
    try {
      const asking = run('ask', 'What', 'now?');
      const trigger = await eventually(async () => (await queryTriggers(filled.db, { limit: 1 })).items[0]);
      const { workflow } = new Client({ connection, namespace: env.TEMPORAL_NAMESPACE });
      await eventually(() => workflow.getHandle(`thread/${trigger.thread}`).describe());

      const answer = { kind: 'answer', to: { thread: trigger.thread }, text: 'Nothing.' };
      await filled.ledger.transact((tx) => addReply(tx, 'key', answer));
      await filled.judge(trigger, { kind: 'answer', reason: 'A question.', reply: answer.text });
      assert.deepEqual(await asking, {
        status: 0,
        stdout: 'Decision  answer\nReason    A question.\n\nNothing.\n',
        stderr: '',
      });
    } finally {
      lock.release();
      await connection.close();
    }
  });

  it('has a doctor who goes on past a failure and names each fix', async () => {
    const github = await startGitHub();
    const model = await startScriptedModel({ router: [{ tool: 'decide', input: acceptance }] });
    try {
      const settings = `github: { repository: acme/docs, apiUrl: "${github.url}" }
agent: { use: custom, command: [no-such-agent], sandbox: none }
router: { use: direct, model: local/any, baseUrl: "${model.url}" }
policy: { allow: [owner] }`;
      const env = { ...(await temporalEnv()), GITHUB_TOKEN: 'token-owner' };
      const { status, stdout, stderr } = await steward(
        write('steward.yaml', settings),
        ['doctor', '--json'],
        env,
      );
      const findings = JSON.parse(stdout);
      const inState = (wanted) =>
        findings
          .filter(({ state }) => state === wanted)
          .map(({ name }) => name)
          .join(' ');
      assert.deepEqual(
        [status, inState('failed'), inState('warning'), inState('ok')],
        [
          1,
          'agent',
          'account sandbox',
          'settings secrets github permissions router gateway model state git limits temporal',
        ],
      );
      assert.match(stdout, /no-such-agent.* was not found[^]*decided a sample message: accept/);
      assert.deepEqual([model.received.length, stderr], [1, '']);
    } finally {
      await Promise.all([github.close(), model.close()]);
    }
  });
});
