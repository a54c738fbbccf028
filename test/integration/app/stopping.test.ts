import assert from 'node:assert/strict';
import { reevaluate, reply, stopTicket } from '../../../src/app/commands/index.ts';
import { recoverTickets } from '../../../src/app/recovery/recover-ledger.ts';
import { syncTicket } from '../../../src/app/turns/sync-ticket.ts';
import { writeFact } from '../../../src/ledger/facts.ts';
import { rigged } from './rig.ts';

describe('a stop', () => {
  const stage = rigged();
  const ways = {
    "the operator's command": (rig, id) => stopTicket(rig.operator, id),
    "Temporal's signal": (rig, id) =>
      syncTicket(rig.control, id, [{ name: 'stop', id: 's', headline: '' }], null),
    'a comment': (rig, _id, issue) => rig.github.as('owner').comment(issue, '@steward-bot stop'),
  };

  for (const [way, stop] of Object.entries(ways)) {
    it(`by ${way} starts nothing, and its notice lists what was unread`, async () => {
      const rig = await stage.start();
      const { issue, id } = await rig.request();
      await rig.beginTurn(id);
      const unread = await stage.github.as('writer').comment(issue, '@steward-bot also the FAQ');
      await rig.settle();
      await reply(rig.operator, id, 'A private word.');

      await stop(rig, id, issue);
      await rig.settle();

      const { text } = await issue.expectReply(`Stopped ${id}`);
      assert.ok(text.includes(unread.url) && text.includes('also the FAQ'), text);
      assert.match(text, /`operator` in operator:\S+$/);
      assert.equal((await rig.db.selectFrom('tickets').select('id').execute()).length, 1);
    });
  }

  it('calls off what was written before it and read after it, but nothing later', async () => {
    const owner = stage.github.as('owner');
    const rig = await stage.start();
    const { issue, id } = await rig.request();
    const early = await owner.comment(issue, '@steward-bot also the FAQ');
    await stopTicket(rig.operator, id);

    await rig.settle();

    await issue.expectReply('was stopped after this was written');
    await issue.expectReply(`Stopped ${id}`);
    await reevaluate(rig.operator, early.url);
    await rig.settle();
    await issue.expectReply('On it, as T-2');
    await stopTicket(rig.operator, 'T-2');
    await owner.comment(issue, '@steward-bot begin again');
    await rig.poll();
    await rig.route();
    assert.equal(await rig.stateOf('T-3'), 'working');
  });
});

describe('a turn that kills the service each time', () => {
  const stage = rigged();

  async function crash(rig, id, times) {
    for (let count = 0; count < times; count++) {
      await rig.beginTurn(id);
      await recoverTickets(rig.control.ledger);
    }
  }

  it('is blocked after a few times, with the reason', async () => {
    const rig = await stage.start();
    const { issue, id } = await rig.request();

    await crash(rig, id, 4);
    await rig.send();

    await issue.expectReply(/is blocked[^]*crashed or was cut off 4 times in a row/);
  });

  it('is blocked too when it is the look at its commit that kills the service', async () => {
    const rig = await stage.start();
    const { id } = await rig.request();
    await rig.turn(id, { state: 'ready', commit: 'c1' });

    for (let count = 0; count < 4; count++) await recoverTickets(rig.control.ledger);

    assert.equal(await rig.stateOf(id), 'blocked');
  });

  it('is told from one that the operator restarts, or that gets to its end in between', async () => {
    const rig = await stage.start();
    const { id } = await rig.request();

    await crash(rig, id, 3);
    await writeFact(rig.db, 'stoppedAt', '1');
    await crash(rig, id, 4);
    await rig.beginTurn(id);
    await rig.take(id, { kind: 'turnEnded', result: { ending: { kind: 'finished' }, read: [] } });
    await crash(rig, id, 3);

    assert.equal(await rig.stateOf(id), 'working');
  });
});
