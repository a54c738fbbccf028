import assert from 'node:assert/strict';
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { backUp } from '../../../src/app/commands/backup.ts';
import * as commands from '../../../src/app/commands/index.ts';
import {
  queryChain,
  explain,
  promptRevisions,
  queryPrompts,
  queryTriggers,
} from '../../../src/app/queries/index.ts';
import { secretsInReach } from '../../../src/config/secrets.ts';
import { statePaths } from '../../../src/config/state-paths.ts';
import { openDatabase } from '../../../src/ledger/database.ts';
import { readFact } from '../../../src/ledger/facts.ts';
import { readTicket } from '../../../src/ledger/tickets.ts';
import { readTrigger, treatTrigger } from '../../../src/ledger/triggers.ts';
import { FilledLedger } from '../../unit/app/filled-ledger.ts';

describe("the operator's commands", () => {
  let filled: FilledLedger, db, operator;
  beforeEach(async () => ({ db, operator } = filled = await FilledLedger.open()));
  afterEach(() => filled.close());

  async function signalsOf(command) {
    filled.signals.length = 0;
    await command();
    return filled.signals.map(({ workflow, id, name }) => [workflow, id, name].filter(Boolean).join(' '));
  }

  it('stops a ticket once', async () => {
    await filled.ticket(1);
    assert.deepEqual(await signalsOf(() => commands.stopTicket(operator, 't-1')), ['ticket T-1 stop']);
    assert.equal((await queryChain(db, 'T-1')).stoppedBy, 'the operator');
    await assert.rejects(commands.stopTicket(operator, 'T-1'), { kind: 'conflict', message: /has ended/ });
  });

  it('retries a blocked ticket with a note, and says why not of another', async () => {
    await filled.ticket(1);
    await assert.rejects(commands.retryTicket(operator, 'T-1'), /waiting for a free worker/);
    await filled.work('T-1', { state: 'blocked' });
    await commands.retryTicket(operator, 'T-1', 'Use hunter2');
    assert.deepEqual((await readTicket(db, 'T-1')).notes, [
      { kind: 'retry', by: 'the operator', text: 'Use [redacted]' },
    ]);
  });

  it('sets going on resume all that the pause held back', async () => {
    await filled.work((await filled.ticket(1)).id, { state: 'blocked' });
    assert.equal(await commands.pause(operator), true);
    const since = await readFact(db, 'pausedAt');
    await filled.ticket(2);
    await filled.judge((await filled.comment(3)).trigger, undefined, 'pending');
    assert.equal(await commands.pause(operator), false);
    assert.equal(await readFact(db, 'pausedAt'), since);

    assert.deepEqual((await signalsOf(() => commands.resume(operator))).sort(), [
      'outbox github:1',
      'thread github:3',
      'ticket T-1 unpaused',
      'ticket T-2 unpaused',
    ]);
    assert.equal((await queryChain(db, 'T-2')).stage, 'working');
    assert.equal(await commands.resume(operator), false);
  });

  it('has a message judged again', async () => {
    const { trigger } = await filled.comment(1, { disposition: 'judging' });
    await filled.judge(trigger, undefined, 'unavailable');
    assert.deepEqual(await signalsOf(() => commands.reevaluate(operator, trigger.url)), ['thread github:1']);
    const [{ disposition, evals }] = await explain(db, trigger.url);
    assert.deepEqual([disposition, evals[0].decision], ['waiting', 'void']);
    assert.equal((await readTrigger(db, trigger.id)).state, 'new');
  });

  it('judges again no mandate, command or held message, and a returned one as returned', async () => {
    const again = ({ trigger }) => commands.reevaluate(operator, trigger.url);
    await assert.rejects(again(await filled.ticket(1)), /accepted as T-1/);
    await assert.rejects(again(await filled.comment(1, { disposition: 'command' })), /was a command/);
    const held = await filled.comment(1, { disposition: 'given' });
    await filled.play('T-1', { kind: 'heard', trigger: held.trigger, route: 'given' });
    await assert.rejects(again(held), /T-1 still holds/);

    await filled.play('T-1', { kind: 'stop', by: 'owner' });
    await again(held);
    assert.equal((await readTrigger(db, held.trigger.id)).state, 'new');
    await db.updateTable('holdings').set({ state: 'returned' }).execute();
    await filled.ledger.transact((tx) =>
      treatTrigger(tx, held.trigger.id, { disposition: 'decided', reason: '' }),
    );
    await again(held);
    assert.equal((await readTrigger(db, held.trigger.id)).state, 'released');
  });

  it('records a request without its secrets, and refuses an empty or endless one', async () => {
    const { id, thread } = await commands.ask(operator, ' Log in with hunter2\r\nand look ');
    const { body, state } = await readTrigger(db, id);
    assert.deepEqual(
      [body.text, body.addressee, body.scope, state],
      ['Log in with [redacted]\nand look', 'steward', 'operator', 'new'],
    );
    assert.deepEqual(filled.signals, [{ workflow: 'thread', id: thread }]);
    for (const text of [' \n', 'x'.repeat(65_537)])
      await assert.rejects(commands.ask(operator, text), { kind: 'invalid' });
  });

  it("answers a ticket's question, and keeps to one thread", async () => {
    await filled.work((await filled.ticket(1)).id, { state: 'waiting', question: 'Which guide?' });
    assert.ok(
      (await signalsOf(() => commands.reply(operator, 'T-1', 'The first'))).includes('ticket T-1 message'),
    );
    await commands.reply(operator, 'T-1', 'No, the second');
    const { stage, threads } = await queryChain(db, 'T-1');
    assert.deepEqual([stage, threads.length], ['working', 2]);
    const [newest] = (await queryTriggers(db, { limit: 1 })).items;
    const [{ disposition, holdings }] = await explain(db, newest.url);
    assert.deepEqual([disposition, holdings], ['given', [{ ticket: 'T-1', state: 'unread', reason: null }]]);
  });

  it('records no reply to a ticket that was stopped', async () => {
    await commands.stopTicket(operator, (await filled.ticket(1)).id);
    const before = await queryTriggers(db, { limit: 9 });
    await assert.rejects(commands.reply(operator, 'T-1', 'Again'), /withdrawn/);
    assert.deepEqual(await queryTriggers(db, { limit: 9 }), before);
  });

  it('keeps every revision of the prompts, and refuses a stale base', async () => {
    const overridden = async () =>
      (await queryPrompts(db)).parts
        .filter((part) => part.overridden)
        .map(({ name, text }) => `${name}: ${text}`);
    await commands.savePrompt(operator, 'Worker', 'Be brief.\r\n', 0);
    await assert.rejects(commands.savePrompt(operator, 'scope', 'Docs only.', 0), /the newest is 1/);
    await assert.rejects(commands.savePrompt(operator, 'wroker', 'Hm.', 1), { kind: 'invalid' });
    await commands.savePrompt(operator, 'scope', 'Docs only.', 1);
    await commands.resetPrompt(operator, 'worker', 2);
    assert.deepEqual(await overridden(), ['scope: Docs only.\n']);
    assert.deepEqual(await commands.restorePrompts(operator, 1), { revision: 4, saved: true });
    assert.deepEqual(await overridden(), ['worker: Be brief.\n']);
    assert.deepEqual(
      (await promptRevisions(db, { limit: 9, before: 3 })).items.map(({ revision }) => revision),
      [2, 1, 0],
    );
  });

  it('backs up a live ledger, and replaces a file only when told to', async () => {
    const { stateDir } = filled.settings;
    const copies = path.join(filled.directory, 'copies');
    const file = path.join(copies, 'copy.db');
    await filled.ticket(1);
    await assert.rejects(backUp(stateDir, file), /Cannot back up.*ENOENT/);
    mkdirSync(copies);
    writeFileSync(file, 'mine');
    await assert.rejects(backUp(stateDir, file), /--force/);
    assert.equal(readFileSync(file, 'utf8'), 'mine');
    await assert.rejects(backUp(stateDir, statePaths(stateDir).ledger, { replace: true }), /state directory/);

    await Promise.all([backUp(stateDir, file, { replace: true }), filled.ticket(2)]);
    assert.deepEqual([readdirSync(copies), statSync(file).mode & 0o777], [['copy.db'], 0o600]);
    const copy = await openDatabase(file);
    assert.equal((await queryChain(copy, 'T-1')).title, 'Fix the typo');
    await copy.destroy();
  });

  it('redacts the secrets that it can see, and needs none', async () => {
    const settings = {
      ...filled.settings,
      agent: { ...filled.settings.agent, env: ['A_API_KEY', 'B_API_KEY'] },
    };
    assert.equal((await secretsInReach(settings, {})).redact('a - b'), 'a - b');
    writeFileSync(
      path.join(filled.directory, '.env'),
      'GITHUB_TOKEN=first-secret\nB_API_KEY=second-secret\n',
    );
    assert.equal(
      (await secretsInReach(settings, {})).redact('first-secret second-secret'),
      '[redacted] [redacted]',
    );
  });
});
