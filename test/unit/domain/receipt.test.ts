import assert from 'node:assert/strict';
import {
  afterSendEvent,
  nextToSend,
  type Receipt,
  type SendEvent,
  withdraw,
} from '../../../src/domain/receipt.ts';

const pacing = { settleTime: 30_000, retryDelay: 5000, maxRetryDelay: 300_000 };
const receipt = (change: Partial<Receipt> = {}): Receipt => ({
  key: 'first',
  ticket: 'T-1',
  content: { kind: 'result', to: { thread: 'github:1' }, text: 'Done.' },
  duringPause: false,
  state: 'pending',
  url: null,
  reason: null,
  dueAt: 0,
  failures: 0,
  misses: null,
  withdrawn: false,
  ...change,
});
const after = (start: Receipt, ...events: SendEvent[]) =>
  events.reduce((current, event) => afterSendEvent(current, event, 0, pacing), start);

const claimed = { kind: 'claimed', deadline: 10_000 } as const;
const missed = { kind: 'missed' } as const;
const sent = { kind: 'sent', url: 'https://github.example/1' } as const;

describe('a receipt', () => {
  it('is in doubt from its claim until the deadline and the settle time have passed', () => {
    const { misses, dueAt } = after(receipt(), claimed);
    assert.deepEqual([misses, dueAt], [0, 40_000]);
  });

  it('is sent again after an unclear attempt only when two complete reads have missed it', () => {
    const unclear = after(receipt(), claimed, { kind: 'unclear', reason: '500' });
    const noLooks = [
      { kind: 'lookFailed', reason: '502' },
      { kind: 'rateLimited', wait: 1, looking: true },
    ] as const;
    assert.equal(unclear.dueAt, 30_000);
    assert.equal(after(unclear, missed, ...noLooks).misses, 1);
    assert.equal(after(unclear, missed, missed).misses, null);
  });

  it('backs off from 5 seconds to 5 minutes', () => {
    const delay = (failures: number) =>
      after(receipt({ failures }), claimed, { kind: 'refused', reason: '422' }).dueAt;
    assert.deepEqual([0, 1, 5, 6, 2000].map(delay), [5000, 10_000, 160_000, 300_000, 300_000]);
  });

  it('waits out a rate limit, which is no failure', () => {
    const limited = after(receipt(), claimed, { kind: 'rateLimited', wait: 60_000, looking: false });
    assert.deepEqual(limited, receipt({ dueAt: 60_000 }));
  });

  it('is dropped with the reason when its thread is gone, and never changes once settled', () => {
    const { state, reason } = after(receipt(), claimed, { kind: 'gone', reason: 'Locked.' }, sent);
    assert.deepEqual([state, reason], ['dropped', 'Locked.']);
    assert.equal(after(receipt(), sent, { kind: 'gone', reason: 'Locked.' }).state, 'sent');
  });

  it('is dropped by a stop, but first looked for if it may have been stored', () => {
    assert.equal(withdraw(receipt()).state, 'dropped');
    const inDoubt = withdraw(after(receipt(), claimed));
    assert.equal(after(inDoubt, sent).state, 'sent');
    assert.equal(after(inDoubt, missed, missed).state, 'dropped');
  });

  it("holds up its ticket's later ones until it has failed three times, and never another ticket's", () => {
    const next = (failures: number, ticket: string) =>
      nextToSend([receipt({ failures, dueAt: 9 }), receipt({ key: 'second', ticket })], false)?.key;
    assert.deepEqual([next(2, 'T-1'), next(3, 'T-1'), next(0, 'T-2')], ['first', 'second', 'second']);
  });

  it('goes out during a pause only if it answers a command', () => {
    assert.equal(nextToSend([receipt()], true), undefined);
    assert.equal(nextToSend([receipt(), receipt({ key: 'notice', duringPause: true })], true)?.key, 'notice');
  });
});
