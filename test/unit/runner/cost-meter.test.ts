import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CostMeter } from '../../../src/runner/cost-meter.ts';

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

  for (const volatile of [false, true]) {
    it(`charges the next turn with just what control could not be told${volatile ? ', also if the agent saves on exit' : ''}`, async () => {
      await turn(3, { volatile });
      await assert.rejects(turn(4, { volatile, away: true }), /away/);
      assert.equal(await turn(6, { volatile }), 3);
    });
  }
});
