import assert from 'node:assert/strict';
import { stopTicket } from '../../../src/app/commands/stop-ticket.ts';
import type { TicketEvent } from '../../../src/domain/events.ts';
import type { Signal } from '../../../src/domain/signal.ts';
import { apply } from '../../../src/ledger/apply-event.ts';
import { writeFact } from '../../../src/ledger/facts.ts';
import type { Ledger } from '../../../src/ledger/ledger.ts';
import { addPolicy, policyHistory } from '../../../src/ledger/policies.ts';
import { addPrompts, findPrompts, newestPrompts } from '../../../src/ledger/prompts.ts';
import { addReply, readTicketReceipts } from '../../../src/ledger/receipts.ts';
import { openTicketIds, readTicket } from '../../../src/ledger/tickets.ts';
import { readPosition, storeBatch, untreatedTriggers } from '../../../src/ledger/triggers.ts';
import { heard, issue, mention, message, policy } from '../domain/samples.ts';
import { accept, batchOf, memoryLedger, record } from './memory-ledger.ts';

describe('the ledger', () => {
  let ledger: Ledger;
  let signals: Signal[];
  beforeEach(async () => ({ ledger, signals } = await memoryLedger(1)));
  afterEach(() => ledger.close());

  const stop = { kind: 'stop', by: 'owner' } as const;
  const tell = (ticket: string, event: TicketEvent) =>
    ledger.transact((tx) => apply(tx, ticket, undefined, event));
  const finish = (ticket: string) => tell(ticket, { kind: 'assignmentEnded', epoch: 1 });
  const slots = (...ids: string[]) =>
    Promise.all(ids.map(async (id) => (await readTicket(ledger.db, id)).slot));

  it('keeps an event read twice once, and the same words posted twice twice', async () => {
    const [first, second] = [message({ text: '{}' }), message({ text: '{}' })];
    await ledger.transact((tx) => storeBatch(tx, 'github', 'poll', batchOf(first, second, first)));
    const rows = await untreatedTriggers(ledger.db, issue.id, Date.now(), 10);
    assert.deepEqual(
      rows.map((row) => row.body),
      [first, second],
    );
  });

  it('stores and signals nothing of a transaction that fails', async () => {
    const failing = ledger.transact(async (tx) => {
      await storeBatch(tx, 'github', 'poll', batchOf(message()));
      throw new Error('Disk full');
    });
    await assert.rejects(failing, /Disk full/);
    assert.deepEqual([await readPosition(ledger.db, 'github'), signals], [undefined, []]);
  });

  it('makes one ticket of a trigger at most', async () => {
    const request = mention();
    await accept(ledger, request);
    await assert.rejects(accept(ledger, request), /UNIQUE/);
    assert.deepEqual(await openTicketIds(ledger.db), ['T-1']);
  });

  it('passes a slot on when its holder is dead, not when it is stopped', async () => {
    const ids = [await accept(ledger), await accept(ledger), await accept(ledger)];
    await tell('T-1', stop);
    assert.deepEqual(await slots(...ids), ['held', 'wanted', 'wanted']);
    await finish('T-1');
    assert.deepEqual(await slots(...ids), ['none', 'held', 'wanted']);
    assert.ok(signals.some(({ workflow, id }) => workflow === 'ticket' && id === 'T-2'));
  });

  it('grants no slot while paused', async () => {
    const ids = [await accept(ledger), await accept(ledger)];
    await writeFact(ledger.db, 'pausedAt', '1');
    await tell('T-1', stop);
    await finish('T-1');
    assert.deepEqual(await slots(...ids), ['none', 'wanted']);
  });

  it("drops a stopped ticket's unsent replies, and lets its notice out during a pause", async () => {
    const ticket = await accept(ledger);
    const result = { kind: 'result', to: { thread: issue.id }, text: 'Done.' } as const;
    await ledger.transact((tx) => addReply(tx, 'key', result, { ticket }));
    await tell(ticket, stop);
    await finish(ticket);
    const receipts = await readTicketReceipts(ledger.db, ticket);
    assert.deepEqual(
      receipts.map(({ content, state, duringPause }) => [content.kind, state, duringPause]),
      [
        ['result', 'dropped', false],
        ['stopped', 'pending', true],
      ],
    );
  });

  it('signals a flood of messages once, and a stop after it at once', async () => {
    const ticket = await accept(ledger);
    signals.length = 0;
    for (const said of [message(), message(), message()]) {
      await ledger.transact((tx) => record(tx, said));
      await tell(ticket, heard(said));
    }
    await tell(ticket, stop);
    assert.deepEqual(
      signals.flatMap((signal) => (signal.workflow === 'ticket' ? [signal.name] : [])),
      ['message', 'stop'],
    );
  });

  it('stops a ticket in as many statements with 300 unread messages as with 3, and voids them all', async () => {
    async function statementsToStop(unread: number) {
      const { ledger } = await memoryLedger(1);
      const ticket = await accept(ledger);
      await ledger.transact(async (tx) => {
        for (const said of Array.from({ length: unread }, () => message())) {
          await record(tx, said);
          await apply(tx, ticket, said.id, heard(said));
        }
      });
      let statements = 0;
      const counting = {
        transformQuery: ({ node }) => node,
        transformResult: async ({ result }) => (statements++, result),
      };
      const stopped = await ledger.transact((tx) =>
        stopTicket({ ...tx, db: tx.db.withPlugin(counting) }, ticket, undefined, { by: 'owner' }),
      );
      assert.equal(stopped.ticket.stop.unread.count, unread);
      assert.deepEqual(await untreatedTriggers(ledger.db, issue.id, Date.now(), 1), []);
      return statements;
    }
    assert.equal(await statementsToStop(300), await statementsToStop(3));
  });

  it("names the outcome in a ticket's last signal", async () => {
    const ticket = await accept(ledger);
    await tell(ticket, stop);
    await finish(ticket);
    assert.equal(
      signals.findLast(({ workflow }) => workflow === 'ticket').notice.headline,
      'Ended as stopped',
    );
  });

  it('lets one of two saves on one prompt revision win', async () => {
    const save = (scope: string) => ledger.transact((tx) => addPrompts(tx, 0, { scope }, 'Saved scope'));
    assert.deepEqual(await Promise.all([save('First.'), save('Second.')]), [1, undefined]);
    assert.deepEqual((await newestPrompts(ledger.db)).parts, { scope: 'First.' });
    assert.deepEqual((await findPrompts(ledger.db, 0))?.parts, {});
  });

  it('makes a new policy version of a return to an earlier policy', async () => {
    await ledger.transact((tx) => addPolicy(tx, policy));
    const [newer, older] = await policyHistory(ledger.db, 5);
    assert.deepEqual(newer.policy, older.policy);
    assert.notEqual(newer.version, older.version);
  });
});
