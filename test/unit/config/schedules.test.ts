import assert from 'node:assert/strict';
import { latestTime, nextTime } from '../../../src/config/cron.ts';
import { parseSettings } from '../../../src/config/index.ts';

const read = (schedules: string, repository = 'acme/docs') =>
  parseSettings(
    'steward.yaml',
    `github: { repository: ${repository} }\npolicy: { allow: [owner] }\nagent: { use: custom, command: [x] }\nschedules:\n${schedules}`,
  ).schedules;
const one = (fields: string, repository?: string) =>
  read(`  - { id: deps, instruction: Go., ${fields} }`, repository)[0];

describe('schedules in the settings', () => {
  it('need no time zone, nor the only repository', () => {
    assert.deepEqual(one('cron: "0 9 * * MON"'), {
      ...{ id: 'deps', cron: '0 9 * * MON', timezone: 'UTC', instruction: 'Go.' },
      repository: { forge: 'github', name: 'acme/docs' },
    });
    assert.deepEqual(read('  # none yet'), []);
  });

  it('are read as people type them', () => {
    const clean = one('cron: "0 9 * * MON", timezone: Europe/Berlin, repository: acme/docs');
    for (const cron of ['0  9\t* *\u00A0mon ', '0 9 ? * Monday'])
      assert.deepEqual(one(`cron: "${cron}", timezone: europe/berlin, repository: Acme/Docs`), clean);
    assert.deepEqual(
      read(
        '\r\n  id: Deps\r\n  cron: 0 9 * * MON\r\n  timezone: Europe/Berlin\r\n  instruction: |\r\n    Go.\r\n',
      ),
      [clean],
    );
    assert.equal(one('cron: "@Daily", timezone: Asia/Kolkata').timezone, 'Asia/Kolkata');
    assert.equal(one('cron: "*/5 * * * *", timezone: utc').timezone, 'UTC');
  });

  for (const [fields, message] of [
    ['cron: every monday', /cron.* cannot be "every monday". Give five fields/],
    ['cron: "0 0 9 * * MON"', /Give five fields/],
    ['cron: "0 25 * * *"', /Invalid value for hour: 25/],
    ['cron: "0 9 L * *"', /A field holds numbers/],
    ['cron: "0 9 * * MON#2"', /A field holds numbers/],
    ['cron: "CRON_TZ=UTC 0 9 * * *"', /as `timezone`/],
    ['cron: "@reboot"', /Give five fields/],
    ['cron: "0 9 30 2 *"', /never fires/],
    ['cron: "* 9 * * MON"', /at least 5 minutes apart/],
    ['cron: "*/7 * * * *"', /at least 5 minutes apart/],
    ['cron: "1,58 0,23 * * *"', /at least 5 minutes apart/],
    ['cron: "@daily", timezone: Europe/Berlyn', /timezone.* cannot be "Europe\/Berlyn"/],
    ['cron: "@daily", timezone: BST', /such as Europe\/Berlin/],
    ['cron: "@daily", timezone: "+02:00"', /such as Europe\/Berlin/],
    ['cron: "@daily", repository: acme/other', /not among the repositories in github.repository/],
    ['cron: "@daily", repository: "acme/*"', /cannot be a pattern/],
    ['cron: "@daily", timzone: UTC', /Did you mean timezone/],
  ] as const)
    it(`refuse ${fields}`, () => assert.throws(() => one(fields), message));

  it('refuse a repeated id, a missing repository, a line without its quotes, and too much', () => {
    const entry = (id, text = 'Go.') => `  - { id: ${id}, cron: "@daily", instruction: ${text} }\n`;
    assert.throws(() => read(entry('deps') + entry('Deps')), /:6\b.*"deps" a second time/);
    assert.throws(() => one('cron: "@daily"', '"acme/*"'), /repository.* is missing/);
    assert.throws(() => read('  - id: a\n    cron: */10 * * * *\n    instruction: Go.'), /:6\b.*quote/i);
    assert.throws(() => read(entry('a/b')), /letters, digits/);
    assert.throws(() => read(entry('a', 'x'.repeat(8001))), /longer than 8000/);
    assert.throws(() => read(Array.from({ length: 201 }, (_, n) => entry(`s${n}`)).join('')), /limit is 200/);
  });
});

describe("a cron line's times", () => {
  const short = (time) => new Date(time).toISOString().slice(5, 16);
  function times(cron: string, timezone: string, from: string, count: number) {
    let time = Date.parse(from);
    return Array.from({ length: count }, () => short((time = nextTime({ cron, timezone }, time))));
  }

  it('take either the day or the weekday, where both are given', () => {
    assert.deepEqual(times('0 9 6 * MON', 'UTC', '2027-01-01', 3), [
      '01-04T09:00',
      '01-06T09:00',
      '01-11T09:00',
    ]);
  });

  it('move past the hour that the clocks skip', () => {
    assert.deepEqual(times('30 2 * * *', 'Europe/Berlin', '2027-03-27', 3), [
      '03-27T01:30',
      '03-28T01:30',
      '03-29T00:30',
    ]);
    assert.deepEqual(times('30 2 * * *', 'Europe/Berlin', '2027-03-28T01:10Z', 1), ['03-28T01:30']);
    assert.deepEqual(times('0 0 * * SUN', 'America/Santiago', '2027-09-01', 2), [
      '09-05T04:00',
      '09-12T03:00',
    ]);
    assert.deepEqual(times('30 2,3 * * *', 'Europe/Berlin', '2027-03-28', 2), ['03-28T01:30', '03-29T00:30']);
  });

  it('come once in the hour that the clocks repeat, unless they come in every hour', () => {
    assert.deepEqual(times('30 2 * * *', 'Europe/Berlin', '2027-10-31', 2), ['10-31T00:30', '11-01T01:30']);
    assert.deepEqual(times('30 2 * * *', 'Europe/Berlin', '2027-10-31T01:10Z', 1), ['11-01T01:30']);
    assert.deepEqual(times('30 * * * *', 'Europe/Berlin', '2027-10-31', 3), [
      '10-31T00:30',
      '10-31T01:30',
      '10-31T02:30',
    ]);
  });

  it('come once a day around every change of the clocks', () => {
    for (const [timezone, ...eves] of [
      ['America/New_York', '2027-03-12', '2027-11-05'],
      ['Australia/Lord_Howe', '2027-04-01', '2027-09-30'],
      ['America/Havana', '2027-03-12', '2027-11-05'],
    ]) {
      for (const from of eves) {
        for (const cron of ['0 0 * * *', '45 1 * * *', '15 2 * * *']) {
          const dates = times(cron, timezone, from, 5).map((time) =>
            Date.parse(new Date(`2027-${time}Z`).toLocaleDateString('sv-SE', { timeZone: timezone })),
          );
          const days = dates.map((date) => (date - dates[0]) / 86_400_000);
          assert.deepEqual(days, [0, 1, 2, 3, 4], `${cron} in ${timezone} from ${from}`);
        }
      }
    }
  });

  it('have a latest, however long ago the first was missed', () => {
    const latest = (cron, first, now) =>
      short(latestTime({ cron, timezone: 'UTC' }, Date.parse(first), Date.parse(now)));
    assert.equal(latest('*/5 * * * *', '2007-01-01', '2027-06-01T10:07Z'), '06-01T10:05');
    assert.equal(latest('0 9 * * MON', '2027-01-04T09:00Z', '2027-01-11T08:59Z'), '01-04T09:00');
    assert.equal(latest('0 9,10 * * MON', '2027-01-04T09:00Z', '2027-01-11T08:59Z'), '01-04T10:00');
    assert.equal(latest('0 9 * * MON', '2027-01-04T09:00Z', '2027-01-11T09:00Z'), '01-11T09:00');
  });
});
