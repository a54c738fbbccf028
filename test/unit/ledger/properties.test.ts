import assert from 'node:assert/strict';
import fc from 'fast-check';
import { sql } from 'kysely';
import { routeFollowUp } from '../../../src/app/triage/subscribers.ts';
import type { TicketEvent } from '../../../src/domain/events.ts';
import { isHeld } from '../../../src/domain/inbox.ts';
import { apply } from '../../../src/ledger/apply-event.ts';
import type { Ledger } from '../../../src/ledger/ledger.ts';
import { currentTicket, readSubscribers } from '../../../src/ledger/tickets.ts';
import type { Tx } from '../../../src/ledger/transaction.ts';
import { anyIntervention, anyTrigger, Dice, owedEvent, rolls, tightBudgets } from '../domain/generated.ts';
import { heard } from '../domain/samples.ts';
import { accept, memoryLedger, record } from './memory-ledger.ts';

const ids = ['T-1', 'T-2', 'T-3'];
const maxWorkers = 1;
const histories = rolls(150);

interface Applied {
  readonly ticket: string;
  readonly id: string;
  readonly event: TicketEvent;
}

async function nextEvents(tx: Tx, dice: Dice): Promise<Omit<Applied, 'id'>[]> {
  const tickets = [];
  for (const id of ids) tickets.push(await currentTicket(tx, id));
  const holders = tickets.filter(({ slot }) => slot === 'held');
  const ticket = dice.pick(...(holders.length > 0 && !dice.oneIn(4) ? holders : tickets));
  const owed = dice.oneIn(6) ? undefined : owedEvent(ticket, dice);
  // Slots are the ledger's to grant.
  if (owed && owed.kind !== 'slotGranted') return [{ ticket: ticket.id, event: owed }];
  if (dice.oneIn(3)) return [{ ticket: ticket.id, event: anyIntervention(ticket, dice, tx.now) }];

  const event = heard(anyTrigger(ticket, dice));
  await record(tx, event.trigger);
  const { listeners, resumes } = routeFollowUp(event, await readSubscribers(tx, event.trigger.thread), true);
  const given = resumes ? [{ ticket: resumes.id, event: { ...event, route: 'given' } as const }] : [];
  return [...listeners.map(({ id }) => ({ ticket: id, event })), ...given];
}

/** Three tickets on one thread live through a history. Then all are stopped, and do what they still owe. */
async function live(numbers: number[], afterEach: (ledger: Ledger, applied: Applied[]) => Promise<void>) {
  const { ledger } = await memoryLedger(maxWorkers, tightBudgets);
  const applied: Applied[] = [];
  async function happen(choose: (tx: Tx) => Promise<Omit<Applied, 'id'>[]>) {
    await ledger.transact(async (tx) => {
      for (const { ticket, event } of await choose(tx)) {
        const id = `event-${applied.length}`;
        if (!(await apply(tx, ticket, id, event)).refusal) applied.push({ ticket, id, event });
      }
    });
    await afterEach(ledger, applied);
  }
  try {
    for (const id of ids) assert.equal(await accept(ledger), id);
    for (const number of numbers) await happen((tx) => nextEvents(tx, new Dice(number)));
    await happen(async () => ids.map((ticket) => ({ ticket, event: { kind: 'stop', by: 'owner' } })));
    for (const ticket of [...ids, ...ids, ...ids]) {
      await happen(async (tx) => {
        const event = owedEvent(await currentTicket(tx, ticket), new Dice(0));
        return event ? [{ ticket, event }] : [];
      });
    }
    return { tickets: await ticketsIn(ledger), messages: await heldMessages(ledger) };
  } finally {
    await ledger.close();
  }
}

const ticketsIn = async ({ db }: Ledger) =>
  (await db.selectFrom('tickets').select('body').execute()).map(({ body }) => body);

async function heldMessages({ db }: Ledger) {
  const { rows } = await sql<{ id: string; state: string; holdings: string }>`
    select triggers.id, triggers.state, group_concat(holdings.state order by holdings.state) as holdings
    from holdings join triggers on triggers.id = holdings.trigger group by triggers.id`.execute(db);
  return rows.map((row) => ({ ...row, holdings: row.holdings.split(',') }));
}

/** Each check returns what it saw, so that the test can tell that the histories went deep. */
async function checkHoldingsAndSlots(ledger: Ledger) {
  const tickets = await ticketsIn(ledger);
  const unread = tickets.flatMap(({ inbox }) => inbox.filter(isHeld));
  const seen: string[] = [];
  for (const { id, state, holdings } of await heldMessages(ledger)) {
    const count = (wanted: string) => holdings.filter((holding) => holding === wanted).length;
    assert.equal(state === 'released', count('returned') === holdings.length);
    assert.equal(count('unread'), unread.filter((input) => input.id === id).length);
    const shared = holdings.length > 1 && tickets.some(({ outcome }) => !outcome);
    if (shared) seen.push([...new Set(holdings)].join(' and '));
  }
  const held = tickets.filter(({ slot }) => slot === 'held').length;
  assert.ok(held <= maxWorkers + 1);
  if (tickets.some(({ slot }) => slot === 'wanted')) assert.ok(held >= maxWorkers);
  return held > maxWorkers ? [...seen, 'the extra slot'] : seen;
}

/** Applies the newest events again, and one from long ago. */
function checkRepeats(ledger: Ledger, applied: Applied[]) {
  const again = applied.filter((_, index) => index >= applied.length - 3 || index === applied.length >> 1);
  return ledger.transact(async (tx) => {
    const writes = async () => (await sql`select total_changes()`.execute(tx.db)).rows;
    const before = await writes();
    for (const { ticket, id, event } of again) {
      const current = await currentTicket(tx, ticket);
      assert.deepEqual(await apply(tx, ticket, id, event), { ticket: current, replies: [], holdings: [] });
    }
    assert.deepEqual([await writes(), tx.signals], [before, []]);
    return again.map(({ event }) => event.kind);
  });
}

describe('the ledger, for any order of events on three tickets', () => {
  it('settles every held message, releases it just when all returned it, leaks no slot and takes no event twice', async () => {
    const reached = new Set<string>();
    const property = fc.asyncProperty(histories, async (numbers) => {
      const { tickets, messages } = await live(numbers, async (ledger, applied) => {
        for (const label of await checkHoldingsAndSlots(ledger)) reached.add(label);
        for (const kind of await checkRepeats(ledger, applied)) reached.add(kind);
      });
      assert.ok(messages.every(({ holdings }) => !holdings.includes('unread')));
      assert.ok(tickets.every(({ slot }) => slot === 'none'));
    });
    await fc.assert(property, { seed: 6, numRuns: 16 });
    const deep = [
      ...['returned', 'handled', 'handled and returned', 'returned and unread', 'the extra slot'],
      ...['heard', 'extended', 'retry', 'policyChanged', 'handedBack', 'published', 'stop'],
    ];
    assert.deepEqual(
      deep.filter((label) => !reached.has(label)),
      [],
    );
  });
});
