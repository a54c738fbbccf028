import assert from 'node:assert/strict';
import { parse } from 'csv-parse/sync';
import { activatePolicy } from '../../../src/app/access/activate-policy.ts';
import { noteCaps } from '../../../src/app/access/settings-changes.ts';
import * as commands from '../../../src/app/commands/index.ts';
import { auditExport } from '../../../src/app/queries/audit-export.ts';
import { auditTrail } from '../../../src/app/queries/audit.ts';
import { adoptSchedules } from '../../../src/app/schedules/adopt-schedules.ts';
import { syncTicket } from '../../../src/app/turns/sync-ticket.ts';
import { parseSettings } from '../../../src/config/index.ts';
import { recordAct } from '../../../src/ledger/audit.ts';
import { expireAuditEntries } from '../../../src/ledger/expiry.ts';
import { FilledLedger, policyOf, settingsText } from './filled-ledger.ts';

describe('the audit trail', () => {
  let filled: FilledLedger;
  beforeEach(async () => (filled = await FilledLedger.open()));
  afterEach(() => filled.close());

  const entries = async (filter = {}, repositories?) =>
    (await auditTrail(filled.db, { limit: Infinity }, filter, repositories)).items.reverse();
  const lines = async () =>
    (await entries()).map(({ who, way, action, ticket, subject, detail }) =>
      [who, way, action, ticket, subject, detail].filter(Boolean).join(' | '),
    );
  const record = (day, who, way, act) =>
    recordAct({ db: filled.db, now: Date.parse(day) }, { who, way }, act);

  it("has each of the operator's acts once, and none that changed nothing or was refused", async () => {
    const { operator } = filled;
    const { id } = await filled.ticket(7);
    await filled.work(id, { state: 'blocked' });
    for (let repeat = 0; repeat < 2; repeat++) {
      await commands.pause(operator);
      await commands.retryTicket(operator, id, 'The password is hunter2', 'form-1');
      await commands.reply(operator, id, 'And the index', 'operator:form-2');
      await commands.savePrompt(operator, 'scope', 'Docs only.', 0);
      await assert.rejects(commands.approveTicket(operator, id));
    }
    await commands.resetPrompt(operator, 'scope', 1);
    await commands.restorePrompts(operator, 1);
    await commands.resume(operator);
    await commands.resume(operator);
    await commands.ask(operator, 'Fix the index', 'github');
    const { trigger } = await filled.comment(8, { disposition: 'filtered' });
    await commands.reevaluate(operator, trigger.url);

    assert.deepEqual(await lines(), [
      'user:ops | cli | pause',
      'user:ops | cli | retry | T-1 | The password is [redacted]',
      'user:ops | cli | reply | T-1 | And the index',
      'user:ops | cli | prompt.save | scope | Saved scope, as revision 1.',
      'user:ops | cli | prompt.reset | scope | Reset scope, as revision 2.',
      'user:ops | cli | prompt.restore | Restored revision 1, as revision 3.',
      'user:ops | cli | resume',
      'user:ops | cli | ask | Fix the index',
      'user:ops | cli | reevaluate',
    ]);
    assert.equal((await entries({}, ['github'])).length, 4);
  });

  it('loses an entry with its act', async () => {
    const ledger = {
      transact: (work) => filled.ledger.transact((tx) => work(tx).then(() => assert.fail('died'))),
    };
    await assert.rejects(commands.pause({ ...filled.operator, ledger }), /died/);
    assert.deepEqual(await entries(), []);
  });

  it("tells Temporal's own signals from those that only pass on what is recorded", async () => {
    const { id } = await filled.ticket(7);
    await filled.work(id, { state: 'blocked' });
    await commands.retryTicket(filled.operator, id, '', 'retry-1');
    const app = { ledger: filled.ledger, repositories: { served: () => [] } };
    const signals = [
      { name: 'retry', id: 'retry-1' },
      { name: 'stop', id: 'ui-1' },
      { name: 'retry', id: 'ui-2' },
    ];
    await syncTicket(app, id, signals, null);
    await syncTicket(app, id, signals, null);
    assert.deepEqual(await lines(), ['user:ops | cli | retry | T-1', 'operator | temporal | stop | T-1']);
  });

  it('says what a saved settings file changed', async () => {
    const policy = policyOf('{ allow: [alice], mode: observe, rules: [{ id: a, instruction: Fix typos. }] }');
    const caps = (budgets) =>
      filled.ledger.transact((tx) =>
        noteCaps(tx, parseSettings('s.yaml', `${settingsText()}budgets: ${budgets}`)),
      );
    for (const budgets of ['{}', '{ turns: 5 }', '{ dailyCost: none }', '{ dailyCost: none }']) {
      await activatePolicy({ ledger: filled.ledger }, policy);
      await caps(budgets);
    }
    const [first, ...others] = await lines();
    assert.match(
      first,
      /^operator \| settings \| policy.change \| v2-\w+ \| Changed allow.*rules.* Now allowed: alice\. No longer allowed: owner\.$/,
    );
    assert.deepEqual(others, [
      'operator | settings | budgets.change | Now: ticketCost 20, dailyCost none. Before: ticketCost 20, dailyCost 200.',
    ]);
  });

  it('says who is allowed in a repository with a policy of its own', async () => {
    for (const more of ['repositories: { acme/docs: { policy: { allow: [owner, eve] } } }', ''])
      await activatePolicy({ ledger: filled.ledger }, parseSettings('s.yaml', settingsText() + more).policy);
    assert.deepEqual(
      (await entries()).map(({ detail }) => detail),
      [
        'Changed repositories. In acme/docs: Now allowed: eve.',
        'Changed repositories. In acme/docs: No longer allowed: eve.',
      ],
    );
  });

  it('has each change of a schedule once', async () => {
    const weekly = (instruction) =>
      `[{ id: weekly, cron: "0 9 * * 1", timezone: UTC, repository: acme/docs, instruction: ${instruction} }]`;
    for (const written of [weekly('Tidy.'), weekly('Tidy.'), weekly('Use hunter2.'), '[]', '[]']) {
      const { schedules } = parseSettings('s.yaml', `${settingsText()}schedules: ${written}`);
      await adoptSchedules(filled.operator, schedules);
    }
    assert.deepEqual(
      await lines(),
      [
        'Now at 0 9 * * 1 (UTC) in acme/docs: Tidy.',
        'Now at 0 9 * * 1 (UTC) in acme/docs: Use [redacted].',
        'Removed.',
      ].map((detail) => `operator | settings | schedule.change | weekly | ${detail}`),
    );
  });

  it('filters, and pages by time after the clock was set back', async () => {
    await filled.repository('github:2', 'acme/lib');
    await filled.ticket(7);
    await filled.ticket(8, 'Other', { repository: 'github:2' });
    await record('2026-03-01T00:00:00Z', 'github:Alice', 'thread', { action: 'stop', ticket: 'T-1' });
    await record('2026-03-03T00:00:00Z', 'user:alice', 'cli', { action: 'prompt.save' });
    await record('2026-03-02T23:59:59.999Z', 'token:ci', 'api', { action: 'stop', ticket: 'T-2' });
    await record('2026-03-03T00:00:00Z', 'github:bob', 'thread', { action: 'prompt.reset' });
    await record(new Date().toISOString(), "x' or 1=1 --", 'chat', { action: 'ask', ticket: 'T-2' });

    const ids = async (...filter) => (await entries(...filter)).map(({ id }) => id).join('');
    for (const [filter, expected] of [
      [{ who: '', action: ' ' }, '13245'],
      [{ who: '@ALICE' }, '12'],
      [{ who: 'GitHub:alice' }, '1'],
      [{ who: "x' or 1=1 --" }, '5'],
      [{ who: '%' }, ''],
      [{ action: 'Prompt' }, '24'],
      [{ action: 'prompt.save' }, '2'],
      [{ way: 'thread', action: 'stop' }, '1'],
      [{ ticket: 't-2', who: 'CI' }, '3'],
      [{ since: '2026-03-02', until: '2026-03-02' }, '3'],
      [{ until: '2026-03-03T01:00:00+01:00' }, '1324'],
      [{ since: '12h' }, '5'],
    ])
      assert.equal(await ids(filter), expected, JSON.stringify(filter));
    assert.equal(await ids({}, ['github:2']), '35');
    assert.equal(await ids({}, []), '');

    const seen = [];
    for (let before; before !== null;) {
      const { items, next } = await auditTrail(filled.db, { limit: 1, before }, {});
      seen.push(items[0].id);
      before = next;
    }
    assert.deepEqual(seen, [5, 4, 2, 3, 1]);

    await expireAuditEntries(filled.ledger, Date.parse('2026-03-03'));
    assert.equal(await ids(), '245');
  });

  it('refuses a filter that it cannot read, and names what it can', async () => {
    for (const [filter, words] of [
      [{ action: 'stopped' }, /"action" cannot be "stopped". Give one of: ask, .*prompt, prompt.save/],
      [{ way: 'email' }, /"way" cannot be "email"/],
      [{ since: '03/04/2026' }, /"since" cannot be .* 2026-03-01/],
      [{ until: '2026-02-30' }, /"until" cannot be/],
      [{ since: '2026-03-01T09:30:00' }, /"since" cannot be/],
      [{ since: '2026-03-02', until: '2026-03-01' }, /ends before it begins/],
      [{ ticket: 'T-9' }, /no ticket T-9/],
    ])
      await assert.rejects(entries(filter), words);
  });

  describe('as a file', () => {
    const exported = async (format) => {
      const pieces = await auditExport(format, (before) => auditTrail(filled.db, { limit: 2, before }, {}));
      let file = '';
      for await (const piece of pieces) file += piece;
      return file;
    };
    const kept = ['He said "no", twice', 'One\n- two\n@alice three', '修正 é 🎉', '{"a":1}', 'a=b; c'];
    const formulas = [
      '=1+1',
      '+1',
      '007',
      '1/2',
      'TRUE',
      '-2+3',
      '@SUM(A1)',
      '\t=1',
      '  =1',
      '\u200B=1',
      '＝1',
      '=HYPERLINK("http://x","y")',
    ];
    const inner = ["x;=cmd|' /C calc'!A0", 'x\n+SUM(A1)', 'x\t"=1+1', 'x\r=1+1'];
    async function fill(details) {
      for (const detail of details.toReversed())
        await record('2026-03-01', '=who', 'api', { action: 'ask', detail });
    }

    it('keeps text as text in a spreadsheet', async () => {
      await fill([...kept, ...formulas, ...inner, 'a\0\x1b[2J', `${'x'.repeat(998)}🎉🎉`]);
      const file = await exported('csv');
      const rows = parse(file, { bom: true, columns: true });
      const details = rows.map(({ detail }) => detail);

      assert.ok(file.startsWith('\uFEFF') && file.endsWith('\r\n'));
      assert.equal(rows[0].who, "'=who");
      assert.ok(details.includes("'007") && details.includes("'TRUE"));
      assert.deepEqual(details.splice(0, kept.length), kept);
      assert.deepEqual(
        details.splice(0, formulas.length).map((each) => each.replaceAll("'", '')),
        formulas,
      );
      assert.deepEqual(details.slice(inner.length), ['a\uFFFD\uFFFD[2J', `${'x'.repeat(998)}…`]);
      for (const delimiter of [',', ';', '\t']) {
        const cells =
          delimiter === ',' ? parse(file, { bom: true }).flat() : file.split(new RegExp(`[${delimiter}\n]`));
        assert.deepEqual(
          cells.filter((cell) => /^[\s"\u200B]*([=＝]|[-+@]\S*[\d(])/.test(cell)),
          [],
          delimiter,
        );
      }
    });

    it('is exact as JSON, and whole when it is empty', async () => {
      assert.deepEqual(JSON.parse(await exported('json')), []);
      assert.equal(parse(await exported('csv'), { bom: true }).length, 1);
      await fill([...kept, ...formulas, ...inner]);
      assert.deepEqual(
        JSON.parse(await exported('json')).map(({ detail }) => detail),
        [...kept, ...formulas, ...inner],
      );
    });
  });
});
