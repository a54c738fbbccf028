import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CostMeter } from '../../../src/runner/turn-model.ts';

describe('the cost meter', () => {
  let dir: string;
  beforeEach(() => (dir = mkdtempSync(join(tmpdir(), 'steward-cost-'))));
  afterEach(() => rmSync(dir, { recursive: true }));

  /** What a turn is charged when its agent reports this total. */
  async function turn(total: number, { session = 'a', volatile = false, exited = true, away = false } = {}) {
    const meter = new CostMeter(join(dir, 'cost'));
    let charged = 0;
    await meter.start(volatile);
    await meter.finish({ session, total }, exited, async (cost) => {
      if (away) throw new Error('Control is away.');
      charged = cost;
    });
    return charged;
  }

  it('counts from the last total, unless the total fell or the session is another', async () => {
    assert.deepEqual(
      [await turn(3), await turn(5), await turn(1), await turn(5, { session: 'b' })],
      [3, 2, 1, 5],
    );
  });

  it('counts from zero after an agent that saves on exit was killed', async () => {
    await turn(3, { volatile: true });
    assert.equal(await turn(5, { volatile: true, exited: false }), 2);
    assert.equal(await turn(5, { volatile: true }), 5);
  });

  it('replaces a charge whose answer was lost, and adds one that follows a confirmed one', async () => {
    const ledger = new Map<string, number>();
    for (const [total, isLost] of [
      [3, false],
      [4, true],
      [6, false],
      [7, false],
    ] as const) {
      const meter = new CostMeter(join(dir, 'cost'));
      await meter.start(false);
      const charge = async (cost: number, id: string) => {
        ledger.set(id, cost);
        if (isLost) throw new Error('The answer was lost.');
      };
      await meter.finish({ session: 'a', total }, true, charge).catch(() => undefined);
    }

    assert.deepEqual([...ledger.values()], [3, 3, 1]);
  });

  for (const volatile of [false, true]) {
    it(`charges the next turn with just what control could not be told${volatile ? ', also if the agent saves on exit' : ''}`, async () => {
      await turn(3, { volatile });
      await assert.rejects(turn(4, { volatile, away: true }), /away/);
      assert.equal(await turn(6, { volatile }), 3);
    });
  }
});
