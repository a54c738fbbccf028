import assert from 'node:assert/strict';
import { stopTicket } from '../../../../src/app/commands/index.ts';
import { policyHistory } from '../../../../src/ledger/policies.ts';
import { deliver, report } from '../../../support/parts.ts';
import { inProcess, type InProcessStage } from './stage.ts';

const withLib = { repositories: ['acme/lib'] };

const problemsOf = async ({ steward }: InProcessStage) =>
  (await steward.status()).problems.map(({ message }) => message);

async function noticesOf({ steward }: InProcessStage, ticket: string) {
  const events = (await steward.db()).selectFrom('events').select('body').where('ticket', '=', ticket);
  return (await events.where('kind', '=', 'policyChanged').execute()).flatMap(({ body }) => body.changes);
}

describe('many repositories', () => {
  const open = inProcess({ github: { repository: 'acme/*' } });

  it('keep the same numbers, branch names and commits apart, each under its own settings', async () => {
    const stage = await open(
      {
        repositories: {
          'acme/lib': { workspace: { check: 'test -f docs/a.md' }, policy: { allow: ['writer'] } },
        },
      },
      withLib,
    );
    const [docs, lib] = [stage.github, stage.github.in('acme/lib')];
    const [first, second] = [
      await stage.working('fix it', 'owner'),
      await stage.working('fix it', 'writer', lib),
    ];
    assert.deepEqual([first.issue.number, second.issue.number], [1, 1]);

    for (const { turn } of [first, second]) await deliver(turn, { 'docs/a.md': 'Same.\n' });
    await stage.settle();
    const pulls = [await docs.expectPullRequest(), await lib.expectPullRequest()];
    assert.doesNotMatch((await first.issue.expectReply(pulls[0].url)).text, /The check/);
    assert.match((await second.issue.expectReply(pulls[1].url)).text, /The check `test -f/);

    await stage.steward.expectDisposition(
      await lib.as('owner').comment(pulls[1], '@steward-bot stop'),
      'given',
    );
    await docs.as('owner').merge(pulls[0]);
    await stage.steward.expectTicket(first.id, { outcome: 'merged' });
    await stage.steward.expectTicket(second.id, { stage: 'review' });
  });

  it('take turns at one slot', async () => {
    const stage = await open({ maxWorkers: 1 }, withLib);
    const lib = stage.github.in('acme/lib');
    const asked = [await stage.request(), await stage.request(), await stage.request()];
    asked.push(await stage.request('fix it', 'owner', lib));

    const order = [];
    while (order.length < asked.length) {
      const turn = await stage.nextTurn();
      order.push(turn.id.ticket);
      await report(turn, 'dropped');
      await stage.expectReply(asked.find(({ id }) => id === turn.id.ticket).issue, 'dropped');
    }

    assert.deepEqual(order, ['T-1', 'T-4', 'T-2', 'T-3']);
  });

  it('tell only the tickets whose own policy changed, and keep an override through a renaming', async () => {
    const stage = await open({}, withLib);
    const lib = stage.github.in('acme/lib');
    const [outside, inside] = [await stage.request(), await stage.request('fix it', 'owner', lib)];
    const limit = (maxFiles) => ({ policy: { limits: { maxFiles } } });

    await stage.changePolicy({}, { 'acme/lib': limit(5), 'acme/*-next': limit(7) });
    await stage.restart();
    lib.rename('acme/library');
    await stage.until(async () =>
      (await problemsOf(stage)).some((said) => /lib is now called acme\/library/.test(said)),
    );
    assert.deepEqual(await noticesOf(stage, outside.id), []);
    assert.deepEqual(await noticesOf(stage, inside.id), ['The limit maxFiles changed from 100 to 5.']);

    stage.github.rename('acme/docs-next');
    await stage.until(async () => (await noticesOf(stage, outside.id)).length > 0);
    assert.deepEqual(await noticesOf(stage, outside.id), ['The limit maxFiles changed from 100 to 7.']);
    assert.equal((await policyHistory(await stage.steward.db(), 9)).length, 2);
  });

  it("hold work at one repository's own daily cap, while the other's goes on", async () => {
    const stage = await open({ repositories: { 'acme/lib': { budgets: { dailyCost: 1 } } } }, withLib);
    const capped = await stage.working('fix it', 'owner', stage.github.in('acme/lib'));
    const other = await stage.working();
    const tokens = { input: 1, output: 1, cacheRead: 0, cacheWrite: 0 };
    const spend = ({ id }, cost) =>
      stage.stepper.api.recordRequest(id, { id: 'a', model: 'm', tokens, cost, estimated: false });

    assert.deepEqual([await spend(other, 5), await spend(capped, 1.5)], [undefined, 'dailyCost']);
    const waiting = await stage.github.in('acme/lib').as('owner').openIssue('@steward-bot more');

    await stage.expectReply(waiting, /cost \$1\.50, .* cap of \$1\b/);
    await stage.request();
    assert.equal(await stage.stepper.api.admitRequest(other.id), undefined);
    assert.match((await problemsOf(stage)).join('\n'), /^acme\/lib: Today's work [^\n]*$/);
  });

  it("give one its own model, whose outage holds up no other's turns", async () => {
    const stage = await open(
      { repositories: { 'acme/lib': { agent: { model: 'own', price: { input: 1, output: 2 } } } } },
      withLib,
    );
    const { api, activities, rig } = stage.stepper;
    const limited = await stage.working('fix it', 'owner', stage.github.in('acme/lib'));
    const other = await stage.request();
    const isPrivate = async ({ id }) => (await api.terms(id)).isPrivate;
    assert.deepEqual([await isPrivate(limited), await isPrivate(other)], [true, false]);
    const modelOf = async ({ id }) => (await api.terms(id)).model;
    assert.deepEqual(
      [await modelOf(limited), await modelOf(other)],
      [{ model: 'own', price: { input: 1, output: 2 } }, undefined],
    );

    const fault = {
      kind: 'passing',
      reason: 'Too many requests',
      status: 429,
      resetAt: Date.now() + 3_600_000,
    };
    const result = { ending: { kind: 'modelFailed', fault, wasAnswered: false }, read: [] };
    await activities.record(limited.id, 0, { kind: 'turnEnded', epoch: limited.turn.id.epoch, result });

    assert.equal((await stage.nextTurn()).id.ticket, other.id);
    assert.equal((await rig.ticket(limited.id)).awaitsModel, true);
    assert.match(
      (await problemsOf(stage)).join(),
      /^The model of the workers on local with own has been down/,
    );
  });

  it('take in a new one, with the request that was made there before Steward knew of it', async () => {
    const stage = await open();
    // What bears the stamp of the first start's own second counts as history.
    const second = () => Math.floor(Date.now() / 1000);
    const started = second();
    await stage.until(() => second() > started);

    const { turn } = await stage.working('fix it', 'owner', stage.github.addRepository('acme/new'));

    assert.match(turn.prompt, /acme\/new/);
  });

  for (const [what, go, comeBack] of [
    ['archived', (lib) => lib.archive(), (lib) => lib.archive(false)],
    [
      'taken away',
      (lib) => lib.setPermission('steward-bot', 'none'),
      (lib) => lib.setPermission('steward-bot', 'write'),
    ],
  ]) {
    it(`hold the tickets of one that is ${what}, and lose nothing when it is back`, async () => {
      const stage = await open({ maxWorkers: 1 }, withLib);
      const { steward } = stage;
      const lib = stage.github.in('acme/lib');
      const held = await stage.working('fix it', 'owner', lib);
      const givenUp = await stage.request('fix that too', 'owner', lib);
      const unread = await lib.as('owner').openIssue('@steward-bot asked just before');

      await go(lib);

      await steward.expectTicket(held.id, { stage: 'blocked' });
      assert.match((await problemsOf(stage)).join('\n'), /^The repository acme\/lib [^\n]* T-1, T-2[^\n]*$/);
      await stopTicket(stage.operator, givenUp.id);
      const other = await stage.working();
      await report(other.turn, 'dropped');
      await stage.expectReply(other.issue, 'dropped');
      await stage.restart();

      await comeBack(lib);

      await stage.expectReply(givenUp.issue, `Stopped ${givenUp.id}`);
      await stage.acknowledged(unread);
      assert.equal((await stage.nextTurn()).id.ticket, held.id);
      assert.deepEqual(await problemsOf(stage), []);
    });
  }

  it('start past a name that is not found, and keep the ids of the one that was served alone', async () => {
    const stage = await open({ github: { repository: 'acme/docs' } }, withLib);
    const { issue, id } = await stage.request();
    await assert.rejects(
      stage.restart({ github: { repository: 'acme/lib' } }),
      /holds the records of acme\/docs, and acme\/lib is another/,
    );
    const misspelt = { github: { repository: 'acme/*' }, repositories: { 'acme/lbi': {} } };
    await assert.rejects(
      stage.restart(misspelt),
      /settings for acme\/lbi, and Steward serves no such repository/,
    );

    await stage.restart({ github: { repository: ['acme/lib', 'acme/lbi', 'acme/docs'] } });

    const lib = stage.github.in('acme/lib');
    const added = await stage.request('fix it', 'owner', lib);
    const originOf = async (ticket) => (await stage.stepper.rig.ticket(ticket)).origin.thread;
    assert.deepEqual([await originOf(id), await originOf(added.id)], ['github:1', `github:${lib.id}/1`]);
    await stage.github.as('owner').comment(issue, '@steward-bot status');
    await stage.expectReply(issue, id);
    assert.match((await problemsOf(stage)).join('\n'), /^The repository acme\/lbi was not found[^\n]*$/);
  });
});
