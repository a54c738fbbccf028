import assert from 'node:assert/strict';
import { Client } from '@temporalio/client';
import { msToTs, tsToDate } from '@temporalio/common/lib/time.js';
import { adoptSchedules } from '../../../src/app/schedules/adopt-schedules.ts';
import { answerTemporal } from '../../../src/app/schedules/answer-temporal.ts';
import { nextTime } from '../../../src/config/cron.ts';
import { readProblems } from '../../../src/ledger/problems.ts';
import { storeRepository } from '../../../src/ledger/repositories.ts';
import { readFirings } from '../../../src/ledger/schedules.ts';
import { toScheduleSpec } from '../../../src/temporal/schedule-spec.ts';
import { TemporalSchedules } from '../../../src/temporal/schedules.ts';
import { openConnection } from '../../../src/temporal/target.ts';
import { eventually } from '../../support/eventually.ts';
import { sharedTemporal } from '../../support/temporal.ts';
import { memoryLedger } from '../../unit/ledger/memory-ledger.ts';

const day = 86_400_000;
const deps = {
  ...{ id: 'deps', cron: '0 9 1 1 *', timezone: 'Europe/Berlin', instruction: 'Update.' },
  repository: { forge: 'github', name: 'acme/docs' },
};

describe("Temporal's Schedules", function () {
  this.timeout(120_000);
  let client: Client, app;
  before(async () => {
    const server = await sharedTemporal();
    const namespace = await server.newNamespace();
    const connection = await openConnection({ namespace, options: { address: server.address } });
    client = new Client({ connection, namespace });
  });
  after(() => client.connection.close());
  beforeEach(async () => {
    const { ledger } = await memoryLedger(1);
    const docs = { key: 'github', forge: 'github', id: '1', name: 'acme/docs', state: 'served' } as const;
    await storeRepository(ledger.db, { ...docs, formerNames: [], isPrivate: false });
    app = { ledger, redact: (text) => text, log: { info: () => undefined } };
  });
  const handle = (id = 'deps') => client.schedule.getHandle(`steward-${id}`);
  const missTimes = () =>
    app.ledger.db
      .updateTable('schedules')
      .set({ due_at: Date.parse('2020-01-01T08:00Z') })
      .execute();
  const firings = async () => (await readFirings(app.ledger.db, 'deps', 10)).toReversed();

  let probes = 0;
  /** As the server itself works them out. */
  async function timesOf(spec, from: number, to: number) {
    const action = { type: 'startWorkflow', workflowType: 'probe', taskQueue: 'none' } as const;
    const { scheduleId } = await client.schedule.create({
      scheduleId: `probe-${++probes}`,
      spec,
      action,
      state: { paused: true },
    });
    const { startTime } = await client.workflowService.listScheduleMatchingTimes({
      ...{ namespace: client.options.namespace, scheduleId },
      ...{ startTime: msToTs(from), endTime: msToTs(to) },
    });
    return startTime.map((time) => tsToDate(time).getTime());
  }
  function ownTimes(timing, from: number, to: number) {
    const times: number[] = [];
    for (let time = nextTime(timing, from); time <= to; time = nextTime(timing, time)) times.push(time);
    return times;
  }

  it('skip, double, delay and invent times when the clocks change, and Steward fires once all the same', async () => {
    const clock = (times) => times.map((time) => new Date(time).toISOString().slice(11, 16));
    const { now } = Date;
    for (const [cron, timezone, noon, temporals, expected] of [
      ['30 2 * * SUN', 'Europe/Berlin', '2027-03-27T12:00Z', [], '01:30'],
      ['30 1 * * SUN', 'America/New_York', '2027-11-06T12:00Z', ['05:30', '06:30'], '05:30'],
      ['30 2 * * SUN', 'Europe/Berlin', '2027-10-30T12:00Z', ['01:30'], '00:30'],
      ['45 1 * * SUN', 'Europe/Berlin', '2027-10-30T12:00Z', ['23:45', '00:45'], '23:45'],
    ] as const) {
      const timing = { cron, timezone };
      const from = Date.parse(noon);
      const starts = await timesOf(toScheduleSpec(timing), from, from + day);
      assert.deepEqual(clock(starts), temporals);

      await app.ledger.db.deleteFrom('firings').execute();
      const refusing = {
        withDeadline: () => Promise.reject(new Error('Not here.')),
        schedule: client.schedule,
      };
      try {
        Date.now = () => from;
        await adoptSchedules(app, [{ ...deps, ...timing }]);
        const schedules = new TemporalSchedules(app, refusing, 'q');
        for (let at = from; at < from + day; at += 15 * 60_000) {
          Date.now = () => at + 30_000;
          if (starts.includes(at)) await answerTemporal(app, 'deps', timing, at);
          await schedules.upkeep();
        }
      } finally {
        Date.now = now;
      }
      const fired = await firings();
      assert.deepEqual(clock(fired.map(({ time }) => time)), [expected]);
      assert.deepEqual(clock(fired.map(({ at }) => at)), [expected]);
    }
  });

  it('come at the times that Steward expects on all other days', async () => {
    const [from, to] = [Date.parse('2027-01-01T00:01Z'), Date.parse('2028-01-01T00:01Z')];
    for (const [cron, timezone] of [
      ['0 9 13 * FRI', 'Asia/Kolkata'],
      ['0 9 * * 7', 'Europe/Berlin'],
      ['15,45 */6 1-14/2 FEB,JUL *', 'America/New_York'],
      ['@monthly', 'UTC'],
    ])
      assert.deepEqual(
        await timesOf(toScheduleSpec({ cron, timezone }), from, to),
        ownTimes({ cron, timezone }, from, to),
        cron,
      );
  });

  it('follow the settings, come back when lost, and leave the schedules of others alone', async () => {
    const schedules = new TemporalSchedules(app, client, 'q');
    await adoptSchedules(app, [deps, { ...deps, id: 'triage' }]);
    await schedules.upkeep();
    assert.deepEqual((await handle('triage').describe()).action.args, [
      'triage',
      { cron: deps.cron, timezone: deps.timezone },
    ]);

    assert.ok(await adoptSchedules(app, [{ ...deps, cron: '0 7 1 1 *' }]));
    await schedules.renew();
    await eventually(async () => (await handle().describe()).spec.calendars[0].hour[0].start === 7);
    await assert.rejects(handle('triage').describe(), /not found|already completed/i);
    assert.deepEqual(await firings(), []);

    await handle().delete();
    await missTimes();
    await schedules.upkeep();
    await schedules.upkeep();
    assert.equal((await firings()).length, 1);
    assert.equal((await handle().describe()).action.taskQueue, 'q');

    // The next process knows of it only from Temporal's list.
    const action = { type: 'startWorkflow', workflowType: 'other', taskQueue: 'none' } as const;
    await client.schedule.create({ scheduleId: 'steward-other', spec: {}, action });
    await adoptSchedules(app, []);
    await eventually(async () => {
      await new TemporalSchedules(app, client, 'q').upkeep();
      return handle()
        .describe()
        .then(
          () => false,
          () => true,
        );
    });
    await handle('other').describe();
    assert.deepEqual(await readProblems(app.ledger.db), []);
  });

  it('stay paused if a person has paused them, and run when one triggers them', async () => {
    const schedules = new TemporalSchedules(app, client, 'q');
    await adoptSchedules(app, [deps]);
    await schedules.upkeep();
    await handle().pause('Not this month.');
    await missTimes();
    await schedules.renew();
    assert.equal((await firings())[0].body.result.detail, 'It is paused in Temporal.');
    assert.deepEqual((await handle().describe()).state.paused, true);

    const clicked = Date.parse('2027-02-02T10:11:12Z');
    for (let attempt = 0; attempt < 2; attempt++)
      assert.match(await answerTemporal(app, 'deps', deps, clicked), /^Fired/);
    assert.deepEqual(
      (await firings()).map(({ body }) => body.by),
      [undefined, 'operator'],
    );
  });

  it('are a problem where the server refuses them, and their times fire all the same', async () => {
    const schedules = new TemporalSchedules(
      app,
      new Client({ connection: client.connection, namespace: 'none' }),
      'q',
    );
    await schedules.upkeep();
    assert.deepEqual(await readProblems(app.ledger.db), []);
    await adoptSchedules(app, [deps]);
    await missTimes();
    await schedules.renew();
    assert.match((await readProblems(app.ledger.db))[0].message, /could not set deps up/);
    assert.ok((await firings())[0].trigger);
  });
});
