import assert from 'node:assert/strict';
import { copyFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { startBatch } from '../../../../src/app/commands/batches.ts';
import { ask, pause, reevaluate, resume, stopTicket } from '../../../../src/app/commands/index.ts';
import { batchDetail } from '../../../../src/app/queries/batches.ts';
import { queryScheduleRuns, querySchedules } from '../../../../src/app/queries/schedules.ts';
import { readAllSources } from '../../../../src/app/recovery/recover-ledger.ts';
import { adoptSchedules } from '../../../../src/app/schedules/adopt-schedules.ts';
import { fireIfDue, runSchedule } from '../../../../src/app/schedules/fire.ts';
import { statePaths } from '../../../../src/config/state-paths.ts';
import { copyLedger } from '../../../../src/ledger/backup.ts';
import { readMandate } from '../../../../src/ledger/tickets.ts';
import { accept, deliver, report, use } from '../../../support/parts.ts';
import { never } from '../../git/remote.ts';
import { inProcess } from './stage.ts';

const day = 86_400_000;
const deps = {
  ...{ id: 'deps', cron: '0 9 * * *', timezone: 'UTC', instruction: 'Update the dependencies.' },
  repository: { forge: 'github', name: 'acme/docs' },
};

describe('a schedule', () => {
  const open = inProcess({ policy: { labels: ['bug', 'area/*'] } });
  let stage, github, owner, first;
  beforeEach(async () => {
    stage = await open();
    ({ github } = stage);
    owner = github.as('owner');
    await adoptSchedules(stage.control, [deps]);
    first = Date.parse((await listed()).nextRun);
  });
  const listed = async () => (await querySchedules(stage.control.ledger.db, undefined))[0];
  const runs = async () => (await queryScheduleRuns(stage.control.ledger.db, 'deps', undefined)).toReversed();
  const outcomes = async () => (await runs()).map(({ outcome, ticket }) => `${outcome} ${ticket}`);
  const fire = (days: number) => fireIfDue(stage.control.ledger, 'deps', { at: first + days * day });
  const failing = async () =>
    (await stage.steward.status()).problems.filter(({ kind }) => kind === 'scheduleFailing');
  async function working(days: number) {
    assert.match(await fire(days), /^Fired/);
    return stage.nextTurn();
  }
  async function opening(days: number) {
    await deliver(await working(days));
    return stage.expectPullRequest();
  }

  it('opens a pull request, updates it while it is open, says nothing when there is nothing to do, and begins anew after the merge', async () => {
    stage.onEval((turn) => accept(turn, { paths: ['docs/**'] }));
    const turn = await working(0);
    assert.match(
      turn.prompt,
      /Update the dependencies\.[^]*If there is nothing to do[^]*Change nothing outside: `docs/,
    );
    await deliver(turn);
    const pull = await stage.expectPullRequest();
    assert.match(pull.body, /^From the schedule `deps`, run for \d{4}-\d\d-\d\dT09:00:00Z \(T-1\)\./m);

    const second = await working(1);
    assert.match(second.prompt, /The schedule has fired again/);
    await deliver(second);
    await stage.expectReply(pull, 'Pushed');
    await report(await working(2), 'ready', { summary: 'All is up to date.' });
    await stage.steward.expectTicket('T-1', { stage: 'review' });

    await owner.merge(pull);
    await stage.steward.expectTicket('T-1', { outcome: 'merged' });
    await report(await working(3), 'ready', { summary: 'Nothing is outdated.' });
    await stage.steward.expectTicket('T-2', { outcome: 'completed' });
    assert.deepEqual(await outcomes(), ['delivered T-1', 'delivered T-1', 'unchanged T-1', 'unchanged T-2']);
    assert.equal((await listed()).lastRun.detail, 'Nothing is outdated.');
    const { db } = stage.control.ledger;
    assert.equal((await db.selectFrom('mandates').selectAll().execute()).length, 4);
    const audited = await db.selectFrom('audit').selectAll().where('action', '=', 'schedule.run').execute();
    assert.deepEqual(
      audited.map(({ who, way, ticket }) => `${who} ${way} ${ticket}`),
      ['T-1', 'T-1', 'T-1', 'T-2'].map((id) => `schedule:deps schedule ${id}`),
    );
  });

  it('owes nothing for the past, fires once for many missed times, and keeps one run through a pause', async () => {
    assert.ok(first > Date.now());
    assert.match(await fireIfDue(stage.control.ledger, 'deps'), /^Nothing is due/);
    await pause(stage.operator);
    assert.match(await fire(5.5), /^Fired/);
    for (const days of [0, 1, 5]) assert.match(await fire(days), /^Nothing is due/);
    assert.match(await fire(6), /^Skipped.* has yet to begin/);
    await stage.expectNoTurn();
    assert.equal(stage.evals.length, 0);

    await resume(stage.operator);
    await report(await stage.nextTurn(), 'ready');
    await stage.expectNoTurn();
    assert.deepEqual(
      (await runs()).map(({ time, outcome }) => [(Date.parse(time) - first) / day, outcome]),
      [
        [5, 'unchanged'],
        [6, 'skipped'],
      ],
    );

    // This machine's clock is now behind those times, as after a correction.
    await adoptSchedules(stage.control, [deps]);
    assert.equal(Date.parse((await listed()).nextRun), first);
    assert.match(await fire(5), /^It has fired/);
  });

  it('lets a ticket that works or asks be, is a problem when that lasts, and tries a failed one again', async () => {
    const turn = await working(0);
    assert.match(await fire(1), /T-1 is still at work/);
    await assert.rejects(runSchedule(stage.operator, 'deps'), /deps was not run\. T-1 is still at work/);
    await report(turn, 'waiting', { question: 'May I drop Node 18?' });
    await stage.steward.expectTicket('T-1', { stage: 'question' });
    assert.match(await fire(2), /steward reply T-1/);
    assert.deepEqual(await failing(), []);
    await fire(3);
    assert.match((await failing())[0].message, /^The schedule deps keeps failing: T-1 waits for an answer/);

    await stopTicket(stage.operator, 'T-1');
    await report(await working(4), 'failed', { summary: 'The registry is down.' });
    await stage.steward.expectTicket('T-2', { stage: 'failed' });
    assert.match((await failing())[0].message, /The registry is down/);
    await runSchedule(stage.operator, 'deps');
    await report(await stage.nextTurn(), 'ready');
    await stage.steward.expectTicket('T-2', { outcome: 'completed' });
    assert.deepEqual(await failing(), []);
    assert.deepEqual(await outcomes(), [
      'stopped T-1',
      ...Array(3).fill('skipped T-1'),
      'failed T-2',
      'unchanged T-2',
    ]);
  });

  it('does not lift a block, and keeps only its latest runs without losing its ticket', async () => {
    await report(await working(0), 'blocked', { summary: 'It needs a login.' });
    await stage.steward.expectTicket('T-1', { stage: 'blocked' });
    for (let days = 1; days < 60; days++) assert.match(await fire(days), /T-1 is blocked/);
    assert.equal((await stage.control.ledger.db.selectFrom('firings').select('seq').execute()).length, 51);
  });

  it('does not begin a run that waited, once it is taken out of the settings', async () => {
    await pause(stage.operator);
    await fire(0);
    await adoptSchedules(stage.control, []);
    await resume(stage.operator);
    await stage.expectNoTurn();
    assert.deepEqual(await outcomes(), ['skipped null']);
    assert.equal(stage.evals.length, 0);
  });

  it('lets no older run be judged again beside the newest', async () => {
    stage.onEval((turn) => accept(turn, { base: 'nowhere' }));
    await fire(0);
    await stage.expectNoTurn();
    stage.onEval(accept);
    await report(await working(1), 'ready');
    await stage.steward.expectTicket('T-1', { outcome: 'completed' });
    await reevaluate(stage.operator, (await runs())[0].trigger);
    await stage.expectNoTurn();
    assert.deepEqual(await outcomes(), ['declined null', 'unchanged T-1']);
  });

  it("takes its limits from a changed instruction, keeps a person's, and leaves a pull request into another branch", async () => {
    async function runWith(days: number, instruction: string, grant: object) {
      await adoptSchedules(stage.control, [{ ...deps, instruction }]);
      stage.onEval((turn) => accept(turn, grant));
      await report(await working(days), 'ready');
      await stage.expectNoTurn();
      const { paths, merge } = await readMandate(stage.control.ledger.db, 'T-1');
      return [paths, merge];
    }
    stage.onEval((turn) => accept(turn, { paths: ['docs/**'], merge: false }));
    await opening(0);
    await stage.expectNoTurn();
    assert.deepEqual(await runWith(1, deps.instruction, {}), [['docs/**'], false]);
    assert.deepEqual(await runWith(2, 'Update everything.', {}), [[], true]);

    const narrowed = { decision: 'extend', ticket: 'T-1', paths: ['docs/*.md'], merge: false };
    stage.onEval((turn) => accept(turn, narrowed));
    await ask(stage.operator, 'In T-1, keep to the pages, and do not merge.');
    await report(await stage.nextTurn(), 'ready');
    await stage.expectNoTurn();
    assert.deepEqual(await runWith(3, 'Update the docs.', { paths: ['docs/**'] }), [['docs/*.md'], false]);

    await owner.push('release', { 'release.md': 'One.\n' });
    await runWith(4, 'Update the docs on release.', { base: 'release' });
    assert.equal((await listed()).lastRun.ticket, 'T-2');
  });

  it('takes over the pull request that its stopped ticket left open', async () => {
    const pull = await opening(0);
    await stopTicket(stage.operator, 'T-1');
    await stage.expectNoTurn();
    const before = pull.head();

    await deliver(await working(1));
    await stage.steward.expectTicket('T-2', { stage: 'review' });
    assert.notEqual(pull.head(), before);
    assert.deepEqual(await outcomes(), ['delivered T-1', 'delivered T-2']);
  });

  /** Takes a backup, and gives what restores it. */
  async function backedUp() {
    const { ledger } = statePaths(stage.steward.stateDir);
    const backup = join(stage.steward.dir, 'backup.db');
    await copyLedger(ledger, backup);
    return async () => {
      await stage.steward.closeLedger();
      await stage.restart({}, async () => {
        for (const suffix of ['-wal', '-shm']) await rm(ledger + suffix, { force: true });
        await copyFile(backup, ledger);
      });
      await readAllSources(stage.stepper.rig.app, never);
    };
  }

  it('has a forgotten pull request that a restored batch does not take for its own', async () => {
    await startBatch(stage.operator, { pattern: 'acme/*', text: 'Add a licence.' });
    const restore = await backedUp();
    await deliver(await stage.nextTurn());
    const ofBatch = await stage.expectPullRequest();
    await opening(0);

    await restore();

    const [{ state, detail }] = (await batchDetail(stage.control.ledger.db, 'B-1')).members;
    assert.deepEqual(
      [state, detail],
      ['skipped', `Steward opened ${ofBatch.url} after the backup was made.`],
    );
  });

  it('repeats no pull request after a restore, and goes on in the one that was forgotten', async () => {
    const restore = await backedUp();
    const pull = await opening(0);
    await restore();

    assert.match(await fire(0), /^Fired/);
    await stage.expectNoTurn();
    assert.equal(
      (await listed()).lastRun.detail,
      `It ran in a time that the ledger has forgotten: ${pull.url}`,
    );
    const before = pull.head();
    await deliver(await working(1));
    await stage.steward.expectTicket('T-2', { stage: 'review' });
    assert.notEqual(pull.head(), before);
  });

  it('is skipped, and a problem, while its repository is archived', async () => {
    await stage.control.ledger.db.updateTable('repositories').set({ state: 'archived' }).execute();
    for (const days of [0, 1]) assert.match(await fire(days), /^Skipped.*archived/);
    assert.equal((await failing()).length, 1);
  });

  it('lists and labels any issue within the policy, and puts back no label that a person took off', async () => {
    for (const name of ['bug', 'area/docs', 'urgent']) await owner.rest('POST', 'labels', { name });
    const labelsOn = ({ record }) => record.labels.map(({ name }) => name);
    const crash = await github.as('outsider').openIssue('It crashes.', { title: 'A crash' });
    const known = await owner.openIssue('Known.', { title: 'Sorted' });
    await owner.label(known, 'urgent');
    const pull = await owner.openPull({ branch: 'theirs', files: { 'a.md': 'A.\n' } });
    for (let n = 0; n < 29; n++) await owner.openIssue('Later.', { title: `Wish ${n}` });
    await adoptSchedules(stage.control, [{ ...deps, instruction: 'help' }]);

    const turn = await working(0);
    const page = await use(turn, 'search', { unlabelled: true });
    assert.match(page, /Wish 28[^]*Wish 0[^]*go on with `page` 2/);
    const rest = await use(turn, 'search', { unlabelled: true, page: 2 });
    assert.match(rest, /by `outsider` \(an outsider.*A crash[^]*no more such issues/);
    assert.doesNotMatch(page + rest, /Sorted|Pull request/);
    await use(turn, 'label', { thread: crash.url, labels: ['bug'] });
    for (const [thread, label, refusal] of [
      [crash.url, 'urgent', /You may set only/],
      [pull.url, 'bug', /only this ticket's own/],
      ['#999', 'bug', /Give an issue of this repository/],
    ])
      assert.match((await turn.call('label', { thread, labels: [label] })).text, refusal);
    await report(turn, 'ready');
    await stage.steward.expectTicket('T-1', { outcome: 'completed' });
    assert.deepEqual(labelsOn(crash), ['bug']);

    await owner.rest('DELETE', `issues/${crash.record.number}/labels/bug`);
    // The next run comes after the second in which the label was set.
    const takenOff = Date.now();
    await stage.until(() => Date.now() > takenOff + 1000, { what: 'the next second' });
    const next = await working(1);
    await use(next, 'label', { thread: crash.url, labels: ['bug', 'area/docs'] });
    await report(next, 'ready');
    await stage.steward.expectTicket('T-2', { outcome: 'completed' });
    assert.deepEqual(labelsOn(crash), ['area/docs']);
  });
});
